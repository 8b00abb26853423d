-- Rows that fail tests of every kind, for a run that only tests.
insert into raw.customers values (4, 'Customer 4 again', 'YY', 11, '2025-03-01 08:00');
insert into raw."Order Feed" values
    (15, 99, 'lost', 5000, 7, '2025-03-01 07:00', '2025-03-01 07:00'),
    (15, 99, 'paid', 0, 1, '2025-03-01 07:00', '2025-03-01 07:00');
