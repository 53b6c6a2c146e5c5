SELECT * FROM shop.orders;

select ID, Status, `note` from SHOP.orders where Legacy_Code is not null;

-- note and legacy_code appear only here
SELECT id, 'note' AS a, "legacy_code" AS b /* email */ FROM shop.orders;

SELECT status AS note FROM shop.orders ORDER BY note;

SELECT o.id, c.name FROM shop.orders o JOIN shop.customers c ON o.customer_id = c.customer_id WHERE status = 'paid';

SELECT o.id, o.status, c.email FROM shop.orders AS o LEFT JOIN shop.customers AS c USING (customer_id);

SELECT customer_id, name FROM shop.customers FULL JOIN shop.orders USING (customer_id);

SELECT customer_id, id FROM shop.orders RIGHT JOIN shop.customers USING (customer_id);

-- other rows: add
SELECT id, name FROM shop.orders NATURAL JOIN shop.customers;

SELECT r.* FROM shop.regions r LEFT SEMI JOIN shop.customers c ON r.region_id = c.region_id;

SELECT name, status FROM shop.customers ANTI JOIN shop.orders USING (customer_id);

SELECT id, region FROM shop.orders o, shop.customers c, shop.regions r
WHERE o.customer_id = c.customer_id AND c.region_id = r.region_id AND discount > 0;

SELECT sum(quantity) AS units, count(*) AS n, avg(quantity) AS mean FROM shop.orders;

SELECT status, sum(total) AS revenue FROM shop.orders GROUP BY 1 HAVING revenue > 100 ORDER BY 2 DESC;

SELECT CAST(total AS decimal(18,2)) AS total, quantity::int AS q FROM shop.orders;

SELECT quantity - id * 2 AS a, total / quantity AS b, -weight AS c FROM shop.orders;

SELECT date_add(ordered_on, quantity) AS due FROM shop.orders;

SELECT ordered_on + shipping.days AS due FROM shop.orders;

SELECT id FROM shop.orders WHERE ordered_on >= current_date - INTERVAL 7 DAYS AND NOT quantity > 3;

SELECT shipping FROM shop.orders;

SELECT shipping.* FROM shop.orders;

SELECT o.shipping.city, shipping['zip'] AS zip FROM shop.orders o;

SELECT items[0].sku, items.price, tags['a'] AS a FROM shop.orders;

SELECT id, item.sku, item.qty * item.price AS amount FROM shop.orders LATERAL VIEW explode(items) t AS item;

SELECT k FROM shop.orders LATERAL VIEW OUTER explode(tags) t AS k, v WHERE v > 1;

SELECT sku, n FROM shop.orders LATERAL VIEW inline(items) i AS sku, n, price;

SELECT id, posexplode(items) AS (place, item) FROM shop.orders;

SELECT x.price FROM shop.orders o, LATERAL inline(o.items) x;

SELECT transform(items, note -> note.price * 2) AS prices FROM shop.orders;

SELECT size(filter(items, (i, n) -> i.sku LIKE 'A%' AND n < 3)) AS n FROM shop.orders;

SELECT aggregate(items, 0, (sum, i) -> sum + i.qty) AS units FROM shop.orders;

SELECT exists(items, i -> i.qty > 1) AS bulk, map_keys(tags) AS names FROM shop.orders;

WITH paid AS (SELECT * FROM shop.orders WHERE status = 'paid') SELECT id, ordered_on FROM paid;

WITH unused AS (SELECT legacy_code FROM shop.orders) SELECT region FROM shop.regions;

WITH d (a, b, c) AS (SELECT * FROM shop.daily) SELECT a, c FROM d;

WITH orders AS (SELECT 1 AS note) SELECT note FROM orders;

SELECT * FROM (SELECT id, note FROM (SELECT * FROM shop.orders));

SELECT name FROM shop.customers c WHERE EXISTS (SELECT * FROM shop.orders o WHERE o.customer_id = c.customer_id);

-- other rows: add
SELECT name FROM shop.customers c WHERE EXISTS (SELECT 1 FROM shop.orders o WHERE o.customer_id = c.customer_id AND discount > 0);

SELECT name, (SELECT max(total) FROM shop.orders o WHERE o.customer_id = c.customer_id) AS best FROM shop.customers c;

SELECT id FROM shop.orders WHERE (ordered_on, quantity, total) IN (SELECT * FROM shop.daily);

SELECT * FROM shop.daily UNION ALL SELECT ordered_on, 1, 2.5 FROM shop.orders;

SELECT customer_id FROM shop.customers EXCEPT SELECT customer_id FROM shop.orders;

SELECT * FROM shop.customers UNION SELECT * FROM shop.customers;

SELECT name FROM (SELECT DISTINCT * FROM shop.customers);

SELECT *, count(*) AS n FROM shop.daily GROUP BY day, orders, revenue;

SELECT status, year(ordered_on) AS y, count(DISTINCT customer_id) AS n FROM shop.orders GROUP BY ALL;

SELECT status, shipping.city, max(weight) AS w FROM shop.orders GROUP BY ROLLUP (status, shipping.city);

SELECT id, row_number() OVER (PARTITION BY customer_id ORDER BY note) AS n FROM shop.orders;

SELECT id, lag(total) OVER w AS previous FROM shop.orders WINDOW w AS (PARTITION BY customer_id ORDER BY id);

SELECT CASE WHEN quantity > 10 THEN 'bulk' ELSE 'single' END AS size, coalesce(quantity, 0) AS q FROM shop.orders;

-- other rows: add
SELECT 0.1D AS discount, id * discount AS off FROM shop.orders;

SELECT * EXCEPT (legacy_code, items, tags) FROM shop.orders;

SELECT * FROM (SELECT ordered_on, status, quantity FROM shop.orders) PIVOT (sum(quantity) FOR status IN ('paid', 'open' AS waiting));

SELECT id, what, amount FROM shop.orders UNPIVOT (amount FOR what IN (quantity, customer_id));

SELECT /*+ REPARTITION(4, legacy_code) */ count(*) AS n, legacy_code FROM shop.orders GROUP BY legacy_code;

SELECT to_json(shipping) AS address FROM shop.orders;

SELECT nickname FROM shop.customers;

SELECT status, total, count(*) FROM shop.orders GROUP BY status;

SELECT remark FROM shop.orders;

CREATE OR REPLACE TEMP VIEW contacts AS SELECT name, email FROM shop.customers;

SELECT name FROM contacts;

CREATE OR REPLACE TEMPORARY VIEW placed AS SELECT o.*, c.name, c.region_id FROM shop.orders o JOIN shop.customers c USING (customer_id);
