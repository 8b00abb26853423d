select count(*) as customers from raw.customers
