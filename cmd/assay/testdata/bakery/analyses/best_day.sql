select day from {{ ref('daily_orders') }} order by orders desc limit 1
