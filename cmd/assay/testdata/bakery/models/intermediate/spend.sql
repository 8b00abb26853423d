{{ config(materialized='ephemeral') }}
with totals as (select customer_id, sum(cents) as cents from {{ ref('paid_orders') }} group by 1)
select * from totals
