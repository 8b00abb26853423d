create schema raw;
create table raw.customers (id integer, name varchar, country varchar, favourite_order integer, updated_at timestamp);
insert into raw.customers values
    (1, 'Customer 1', 'NL', 10, '2025-01-01 08:00'),
    (2, 'Customer 2', 'NA', null, '2025-01-01 09:00'),
    (3, 'Customer 3', null, null, '2025-01-02 10:00');
create table raw."Order Feed" (id integer, customer_id integer, status varchar, cents integer, items integer, ordered_at timestamp, updated_at timestamp);
insert into raw."Order Feed" values
    (10, 1, 'paid', 450, 1, '2025-01-03 07:00', '2025-01-03 07:00'),
    (11, 1, 'open', 1250, 3, '2025-01-03 08:00', '2025-01-03 08:00'),
    (12, 2, 'open', 300, 2, '2025-01-04 07:30', '2025-01-04 07:30');
create table raw.oven_readings as
    select 1 as oven, cast(now() at time zone 'UTC' as date) - interval 2 day as read_at, 220 as degrees;
