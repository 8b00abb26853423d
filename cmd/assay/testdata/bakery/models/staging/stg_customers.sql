-- The CTE has the name of the table that it reads.
with customers as (
    select * from {{ source('shop', 'customers') }} where customers.id > 0
)

select id as customer_id, name, country as country_code, favourite_order, updated_at from customers
