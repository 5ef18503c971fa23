{{ config(materialized='ephemeral') }}

select
    id as loan_id,
    member_id,
    lent_on,
    date_diff('day', lent_on, returned_on) as days_out
from {{ ref('stg_loans') }}
where returned_on is not null
