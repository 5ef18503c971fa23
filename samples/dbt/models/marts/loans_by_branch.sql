select
    l.title,
    {%- for branch in values_of(ref('members'), 'branch') %}
    count(*) filter (where m.branch = '{{ branch }}') as {{ branch }}_loans,
    {%- endfor %}
    {{ in_cents('sum(l.deposit)') }} as deposit_cents
from {{ ref('all_loans') }} as l
join {{ ref('public_members') }} as m on m.member_id = l.member_id
where l.lent_on >= '{{ var("first_day") }}'
group by l.title
