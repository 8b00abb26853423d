-- A name that SQL and Go both reserve, and `backticks`.
select 1 as "type", 'a `quoted`


word' as "func", 2 as "Relation", 3 as "unit price", 4 as unit_price, 5 as "2nd"
