{{ config(severity='warn') }}

select member_id from {{ ref('member_balances') }} where owed_cents > 300
