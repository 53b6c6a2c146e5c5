INSERT INTO shop.daily SELECT ordered_on, count(*), sum(total) FROM shop.orders GROUP BY ordered_on;

INSERT INTO shop.daily (day, orders) VALUES (DATE '2026-01-01', 3), (DATE '2026-01-02', NULL);

INSERT INTO shop.customers BY NAME SELECT 1 AS customer_id, 'a@b.c' AS email;

INSERT INTO shop.orders (id, shipping) SELECT 1, named_struct('city', 'Oslo', 'zip', '1', 'days', 2);

INSERT INTO shop.regions SELECT * FROM shop.daily WHERE false;

UPDATE shop.orders SET note = upper(note), shipping.city = 'Oslo' WHERE quantity > 1;

UPDATE shop.orders o SET o.shipping.zip = NULL;

DELETE FROM shop.customers WHERE email IS NULL;

MERGE INTO shop.daily d
USING (SELECT ordered_on AS day, count(*) AS orders, sum(total) AS revenue FROM shop.orders GROUP BY 1) s
ON d.day = s.day
WHEN MATCHED THEN UPDATE SET *
WHEN NOT MATCHED THEN INSERT *;

MERGE INTO shop.orders t USING shop.customers s ON t.customer_id = s.customer_id
WHEN MATCHED AND discount > 0.5 THEN UPDATE SET t.status = 'review'
WHEN NOT MATCHED THEN INSERT (customer_id, note) VALUES (customer_id, name)
WHEN NOT MATCHED BY SOURCE AND status = 'open' THEN DELETE;
