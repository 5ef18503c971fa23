{{ config(materialized='incremental', unique_key='loan_id') }}

select
    loan_id,
    member_id,
    lent_on,
    greatest(days_out - 28, 0) * 20 as fine_cents
from {{ ref('loan_lengths') }}
{% if is_incremental() %}
where lent_on > (select max(lent_on) from {{ this }})
{% endif %}
