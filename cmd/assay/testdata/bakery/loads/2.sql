update raw.customers set country = 'FR', updated_at = '2025-02-01 08:00' where id = 1;
delete from raw.customers where id = 3;
insert into raw.customers values (4, 'Customer 4', 'XX', 13, '2025-02-02 08:00');

-- Order 10 leaves the feed, so only a table that was continued still has it.
delete from raw."Order Feed" where id = 10;
update raw.customers set favourite_order = 11 where id = 1;
update raw."Order Feed" set status = 'paid', cents = 1200, updated_at = '2025-02-03 09:00' where id = 11;
insert into raw."Order Feed" values
    (13, 4, 'lost', 800, 2, '2025-01-04 18:00', '2025-02-03 10:00'),
    (14, 2, 'paid', 150, 1, '2025-02-04 07:00', '2025-02-04 07:00');
delete from raw.oven_readings;
insert into raw.oven_readings select 1, cast(now() at time zone 'UTC' as date), 235;
