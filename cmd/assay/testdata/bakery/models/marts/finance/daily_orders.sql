{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key='day') }}
select cast(ordered_at as date) as day, customer_id, count(*) as orders
from {{ ref('stg_orders') }}
{% if is_incremental() -%}
where ordered_at >= (select max(day) from {{ this }})
{%- else -%}
where ordered_at >= '2025-01-01'
{%- endif %}
group by all
