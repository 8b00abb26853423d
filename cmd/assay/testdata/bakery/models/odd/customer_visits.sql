select customer_id, cast(updated_at as date) as seen_on, cast(updated_at as timestamptz) as seen_at
from {{ ref('stg_customers') }}
