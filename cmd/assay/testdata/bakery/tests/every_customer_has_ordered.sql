{{ config(severity='warn') }}
select customer_id from {{ ref('customers') }}
except
select customer_id from {{ ref('orders') }}
