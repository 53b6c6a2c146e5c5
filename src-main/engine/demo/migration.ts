import { DEMO_MIGRATION } from '../../contract/host';
import { join } from '../storage/locations';
import type { Story } from './story';

const { script, consumers } = DEMO_MIGRATION;

const FILES = {
  [script]: `-- The loyalty programme, and stock that expires.

ALTER TABLE shop.customers
  RENAME COLUMN tier TO loyalty_tier;

ALTER TABLE shop.customers
  ADD COLUMNS (points int, address.postcode string);

ALTER TABLE warehouse.inventory
  ALTER COLUMN units TYPE bigint;

ALTER TABLE warehouse.inventory
  ADD COLUMN best_before date;
`,
  'migrations/lakewright.yaml': `# Who uses the tables, and what a migration may do to them.
compatibility: full

tables:
  shop.*:
    readers: [trino 460]
    writers: [delta-spark 3.3]
  warehouse.*:
    compatibility: backward
    readers: [trino 460]

waivers:
  - rule: column-renamed
    table: shop.customers
    column: tier
    reason: The CRM export switches to the new name in the same release.
`,
  [`${consumers}/gold_customers.sql`]: `-- The migration renames tier, which breaks this query.
-- Write c.loyalty_tier below, and the review passes.
SELECT c.customer_id, c.email, sum(o.total) AS spent
FROM shop.customers c
JOIN shop.orders o ON o.customer_id = c.customer_id
WHERE c.tier = 'gold'
GROUP BY c.customer_id, c.email;
`,
  [`${consumers}/newsletter.sql`]: `-- Every tier gets the newsletter.
SELECT email, address.country, 'any tier' AS audience
FROM shop.customers
WHERE newsletter;
`,
  [`${consumers}/reorder_report.sql`]: `SELECT depot, sku, sum(units) AS units
FROM warehouse.inventory
GROUP BY depot, sku;
`,
  [`${consumers}/sales_by_region.sql`]: `SELECT region, currency, sum(total) AS sales
FROM shop.orders
GROUP BY region, currency;
`,
};

/** A migration of two tables, its policy, and some queries, of which it breaks one. */
export async function writeMigration({ context, lake }: Story): Promise<void> {
  for (const [name, text] of Object.entries(FILES))
    await context.storage.write(join(lake, name), Buffer.from(text), 'create-if-absent');
}
