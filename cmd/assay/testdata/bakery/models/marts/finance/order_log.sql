{{ config(materialized='incremental', full_refresh=false) }}
with changes as (
    select order_id, status, updated_at from {{ ref('stg_orders') }}
    {% if is_incremental() %}
    where updated_at > (select max(order_log.updated_at) from {{ this }})
    {% endif %}
)
select * from changes
