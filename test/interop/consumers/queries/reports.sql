WITH firsts AS (
  SELECT customer_id, date_trunc('MONTH', min(ordered_on)) AS cohort
  FROM shop.orders
  GROUP BY customer_id
), activity AS (
  SELECT f.cohort, cast(months_between(date_trunc('MONTH', o.ordered_on), f.cohort) AS int) AS age, o.customer_id
  FROM shop.orders o INNER JOIN firsts f ON f.customer_id = o.customer_id
)
SELECT cohort, age, count(DISTINCT customer_id) active FROM activity GROUP BY cohort, age ORDER BY cohort, age;

SELECT customer_id,
       datediff(current_date(), max(ordered_on)) recency,
       ntile(5) OVER (ORDER BY sum(total) DESC) AS monetary
FROM shop.orders GROUP BY customer_id;

SELECT day, round(100 * revenue / nullif(sum(revenue) OVER (), 0), 1) AS share FROM shop.daily;

SELECT ordered_on, avg(sum(total)) OVER (ORDER BY ordered_on ROWS BETWEEN 6 PRECEDING AND CURRENT ROW) AS rolling
FROM shop.orders GROUP BY ordered_on;

SELECT lower(split(email, '@')[1]) domain, count(1) FROM shop.customers GROUP BY lower(split(email, '@')[1]);

select md5(cast(concat(coalesce(cast(id as string), '_null_'), '-', coalesce(cast(customer_id as string), '_null_')) as string)) as order_key
from shop.orders;

SELECT percentile_approx(total, 0.5) AS p50, percentile(quantity, 0.9) AS p90 FROM shop.orders;

SELECT count(*) FILTER (WHERE quantity > 5) AS bulk, count_if(weight > 2.5) AS heavy FROM shop.orders;

SELECT max_by(note, ordered_on) AS latest FROM shop.orders GROUP BY customer_id;

SELECT customer_id % 10 AS bucket, pmod(hash(id), 4) AS shard FROM shop.orders;

SELECT c.*, r.region FROM shop.customers c LEFT OUTER JOIN shop.regions r USING (region_id);

-- other rows: add
SELECT region, count(*) n FROM shop.orders JOIN shop.customers USING (customer_id) JOIN shop.regions USING (region_id) GROUP BY region;

SELECT a.id, b.id AS next_id FROM shop.orders a JOIN shop.orders b
  ON a.customer_id = b.customer_id AND b.ordered_on BETWEEN a.ordered_on AND date_add(a.ordered_on, 30) AND a.id <> b.id;

SELECT shop.orders.id, orders.shipping.days FROM shop.orders;

SELECT id FROM shop.orders WHERE customer_id NOT IN (SELECT customer_id FROM shop.customers WHERE email LIKE '%@test.%');

SELECT id FROM shop.orders o WHERE total > (SELECT avg(total) * 2 FROM shop.orders WHERE status = o.status);

SELECT c.name, latest.total FROM shop.customers c,
LATERAL (SELECT max(total) AS total FROM shop.orders o WHERE o.customer_id = c.customer_id) latest;

SELECT 'order' AS kind, id, note AS text FROM shop.orders
UNION ALL
SELECT 'customer', customer_id, name FROM shop.customers
ORDER BY kind, id;

(SELECT customer_id FROM shop.orders ORDER BY total DESC LIMIT 5) INTERSECT (SELECT customer_id FROM shop.customers);

SELECT shipping AS address FROM shop.orders UNION ALL SELECT named_struct('city', region, 'zip', country, 'days', 0) FROM shop.regions;

SELECT coalesce(shipping, named_struct('city', '?', 'zip', '?', 'days', 0)).city AS city FROM shop.orders;

SELECT CAST(shipping AS struct<town: string, postcode: string, days: int>) AS s FROM shop.orders;

SELECT collect_list(struct(id, total)) AS history FROM shop.orders GROUP BY status;

SELECT struct(c.*) AS customer FROM shop.customers c;

SELECT s.name FROM (SELECT struct(*) AS s FROM shop.customers) t;

SELECT element_at(items, -1).sku AS last_sku, element_at(tags, 'vip') IS NOT NULL AS vip FROM shop.orders;

SELECT array_join(array_distinct(transform(items, x -> upper(x.sku))), ', ') skus FROM shop.orders;

SELECT array_contains(items.qty, 1) AS has_single, array_max(items.price) AS dearest FROM shop.orders;

SELECT e.* FROM (SELECT explode(items) e FROM shop.orders);

SELECT key, sum(value) AS n FROM (SELECT explode(tags) FROM shop.orders) GROUP BY key;

SELECT id, unit FROM shop.orders LATERAL VIEW explode(sequence(1, quantity)) AS unit;

SELECT id, a FROM shop.orders LATERAL VIEW json_tuple(note, 'a', 'b') j AS a, b;

SELECT from_json(note, 'gift BOOLEAN, message STRING').message AS m, get_json_object(note, '$.x') x FROM shop.orders;

SELECT d, coalesce(x.revenue, 0) AS revenue
FROM (SELECT explode(sequence(DATE '2026-01-01', DATE '2026-01-31', INTERVAL 1 DAY)) AS d) days
LEFT JOIN shop.daily x ON x.day = days.d;

SELECT o.id, t.label FROM shop.orders o JOIN (VALUES (1, 'one'), (2, 'two')) AS t(quantity, label) ON t.quantity = o.quantity;

SELECT CASE status WHEN 'paid' THEN total WHEN 'refunded' THEN -total ELSE 0 END signed FROM shop.orders;

SELECT IF(weight IS NULL, 0, ceil(weight)) AS kilos, floor(total) AS whole, quantity DIV 12 AS dozens FROM shop.orders;

SELECT extract(YEAR FROM ordered_on) y, timestampdiff(DAY, joined_at, ordered_on) wait, dateadd(DAY, quantity, ordered_on) due
FROM shop.orders JOIN shop.customers USING (customer_id);

SELECT trim(BOTH ' ' FROM name) || ' <' || email || '>' AS mailbox, substring(name FROM 1 FOR 1) initial FROM shop.customers;

SELECT format_number(total, 2) AS pretty, lpad(customer_id, 8, '0') AS account FROM shop.orders;

SELECT status, region_id, grouping(status) g, count(*) n FROM shop.orders JOIN (SELECT customer_id AS c, region_id FROM shop.customers) ON c = customer_id
GROUP BY GROUPING SETS ((status, region_id), (status), ());

SELECT status FROM shop.orders GROUP BY status HAVING max(length(legacy_code)) > 3;

SELECT status FROM shop.orders GROUP BY status HAVING max(id) > 3 ORDER BY count(*) DESC;

SELECT *, count(*) AS n FROM (SELECT * EXCEPT (shipping, items, tags) FROM shop.orders) GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9;

SELECT sku FROM (SELECT items[0].sku FROM shop.orders);

(SELECT id FROM shop.orders) ORDER BY note;

INSERT INTO shop.daily (day, orders) VALUES (current_date(), DEFAULT);

SELECT DISTINCT status FROM shop.orders ORDER BY id;

SELECT id FROM (SELECT *, rank() OVER (PARTITION BY customer_id ORDER BY ordered_on DESC NULLS LAST) AS discount FROM shop.orders) WHERE discount = 1;

SELECT id, total FROM shop.orders TABLESAMPLE (10 PERCENT) DISTRIBUTE BY legacy_code SORT BY id;

WITH RECURSIVE n (i) AS (SELECT min(orders) FROM shop.daily UNION ALL SELECT i + 1 FROM n WHERE i < 10) SELECT i FROM n;

SELECT stack(2, 'units', quantity, 'days', shipping.days) AS (what, n) FROM shop.orders;

TABLE shop.daily;

SELECT id FROM shop.orders WHERE sum(total) > 10;

SELECT id FROM shop.orders WHERE quantity;

SELECT o.id FROM shop.orders x;

SELECT id, FROM shop.orders;

CREATE TEMPORARY VIEW kpis (day, n, money) AS SELECT * FROM shop.daily;

SELECT max(money) - min(money) AS spread, sum(n) AS n FROM kpis;

WITH fresh AS (SELECT ordered_on, count(*) AS n, sum(total) AS money FROM shop.orders GROUP BY 1)
INSERT OVERWRITE shop.daily (day, orders, revenue) SELECT * FROM fresh;

INSERT INTO shop.customers SELECT * FROM shop.customers WHERE customer_id < 0;

INSERT INTO TABLE shop.regions VALUES (1, 'North', 'NO');

UPDATE shop.orders SET shipping = named_struct('city', 'Oslo', 'zip', '0150', 'days', 1) WHERE id = 1;

UPDATE shop.orders SET total = total * 0.9, items = filter(items, i -> i.qty > 0) WHERE tags['sale'] = 1;

MERGE INTO shop.customers AS target
USING (SELECT 1 AS customer_id, 'Ann' AS name, 'a@b.c' AS email, 1 AS region_id, now() AS joined_at, 0D AS discount) AS source
ON target.customer_id = source.customer_id
WHEN NOT MATCHED THEN INSERT *;

MERGE INTO shop.regions r USING (SELECT DISTINCT region_id FROM shop.customers WHERE email IS NULL) s ON r.region_id = s.region_id
WHEN MATCHED THEN DELETE;
