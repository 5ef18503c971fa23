select
    m.member_id,
    m.email,
    m.branch,
    cast(coalesce(sum(f.fine_cents), 0) as bigint) as owed_cents
from {{ ref('stg_members') }} as m
left join {{ ref('fines') }} as f on f.member_id = m.member_id
group by all
