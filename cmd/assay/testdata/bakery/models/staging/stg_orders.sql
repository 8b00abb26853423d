select
    id as order_id,
    customer_id,
    status, /* open, paid or lost */
    cents,
    items,
    ordered_at,
    updated_at
from {{ source('shop', 'orders') }}
