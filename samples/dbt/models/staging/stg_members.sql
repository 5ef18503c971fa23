-- depends_on: {{ ref('members') }}
select id as member_id, email, branch, updated_at
from {{ source('desk', 'members') }}
