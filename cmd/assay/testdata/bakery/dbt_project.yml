# A dbt project that uses everything import-dbt carries over. All of its data is synthetic.
name: bakery
profile: bakery
config-version: 2

vars:
  large_order_cents: 1000

on-run-start:
  - create schema if not exists audit
  - create table if not exists audit.events (event varchar)
on-run-end:
  - insert into audit.events values ('run ended')

models:
  bakery:
    staging:
      +tags: [staging]
    marts:
      +materialized: table
      +schema: marts

seeds:
  bakery:
    +schema: reference
