/** `$using` stands for a format's own clauses. */
export const TABLES = [
  `CREATE TABLE shop.orders (id bigint, customer_id int, status string, quantity int,
     total decimal(10,2), weight float, ordered_on date, note string, legacy_code string,
     shipping struct<city: string, zip: string, days: int>,
     items array<struct<sku: string, qty: int, price: decimal(8,2)>>,
     tags map<string, int>) $using`,
  `CREATE TABLE shop.customers (customer_id int, name string, email string, region_id int,
     joined_at timestamp, discount double) $using`,
  `CREATE TABLE shop.regions (region_id int, region string, country string) $using`,
  `CREATE TABLE shop.daily (day date, orders int, revenue decimal(12,2)) $using`,
];

/** Each runs on the result of those before it. */
export const MIGRATIONS = {
  add: [
    'ALTER TABLE shop.orders ADD COLUMNS (region_id int, discount double, shipping.country string, items.element.gift boolean)',
    'ALTER TABLE shop.customers ADD COLUMNS (status string AFTER name, prefs map<string, string>)',
  ],
  widen: [
    'ALTER TABLE shop.orders ALTER COLUMN quantity TYPE bigint, total TYPE decimal(14,2), weight TYPE double, customer_id TYPE bigint, shipping.days TYPE bigint, items.element.qty TYPE bigint, tags.value TYPE bigint',
    'ALTER TABLE shop.daily ALTER COLUMN orders TYPE bigint',
  ],
  remove: [
    'ALTER TABLE shop.orders RENAME COLUMN note TO remark',
    'ALTER TABLE shop.orders DROP COLUMNS (legacy_code, shipping.zip)',
    'ALTER TABLE shop.orders RENAME COLUMN items.element.sku TO product',
    'ALTER TABLE shop.customers RENAME COLUMN email TO contact',
    'ALTER TABLE shop.daily ADD COLUMN refunds int',
  ],
};

export const USING = {
  delta: `USING delta TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true')`,
  iceberg: 'USING iceberg',
};
