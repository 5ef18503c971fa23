select {{ columns_except(ref('stg_members'), ['email']) }}
from {{ ref('stg_members') }}
