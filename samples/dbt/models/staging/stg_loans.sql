select * from {{ ref('loans') }}
