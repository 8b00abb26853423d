-- Both sides have a column called name.
select customers.name, countries.name
from {{ ref('stg_customers') }} as customers
join {{ ref('countries') }} as countries on countries.code = customers.country_code
