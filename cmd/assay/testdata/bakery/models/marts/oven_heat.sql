{{ config(
    materialized='incremental', incremental_strategy='microbatch', event_time='read_at', batch_size='day',
    begin=(modules.datetime.datetime.now(modules.pytz.utc) - modules.datetime.timedelta(3)).strftime('%Y-%m-%d'),
) }}
select * from {{ source('shop', 'oven_readings') }}
