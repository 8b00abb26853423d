select * from {{ ref('paid_orders') }} where cents = 0
