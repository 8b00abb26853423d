{% snapshot customer_history %}
{{ config(target_schema='history', unique_key='customer_id', strategy='timestamp', updated_at='updated_at', invalidate_hard_deletes=true) }}
select * from {{ ref('stg_customers') }}
{% endsnapshot %}
