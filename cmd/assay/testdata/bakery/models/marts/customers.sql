{{ config(
    alias='dim_customers',
    grants={'select': ['analysts']},
    meta={'owner': 'sales'},
    pre_hook="insert into audit.events values ('before {{ this.name }}')",
    post_hook="insert into audit.events select 'rows: ' || count(*) from {{ this }}",
) }}
select
    customers.customer_id,
    countries.name as country,
    {{ pantry.euros('coalesce(spend.cents, 0)') }} as spent,
    coalesce(spend.cents, 0) >= {{ var('large_order_cents') }} as is_regular
from {{ ref('stg_customers') }} as customers
left join {{ ref('spend') }} as spend using (customer_id)
left join {{ ref('countries') }} on countries.code = customers.country_code
