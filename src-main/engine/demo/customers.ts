import { parseDdl } from '../expression';
import { formatInstant } from '../model/temporal';
import { CUSTOMERS } from './orders';
import { HOUR, type Story } from './story';

const BATCHES = 4;
const PLACES = [
  { city: 'Lisboa', country: 'PT' },
  { city: 'München', country: 'DE' },
  { city: 'São Paulo', country: 'BR' },
  { city: 'Toronto', country: 'CA' },
  { city: '大阪', country: 'JP' },
  { city: 'Singapore', country: 'SG' },
] as const;

const SCHEMA = `
  customer_id int NOT NULL, email string, tier string, joined_on date, newsletter boolean,
  address struct<city: string, country: string>, preferences map<string, string>`;

export function customer(story: Story, id: number) {
  return {
    customer_id: id,
    email: `customer-${id}@example.com`,
    tier: story.pick(['standard', 'standard', 'standard', 'gold']),
    joined_on: formatInstant(story.time - story.between(24, 20_000) * HOUR).slice(0, 10),
    newsletter: story.pick([true, false, null]),
    address: story.pick(PLACES),
    preferences: { roast: story.pick(['light', 'medium', 'dark']) },
  };
}

/** A healthy table with nested columns and newer protocol features. */
export async function writeCustomers(story: Story): Promise<void> {
  story.hoursAgo(117);
  const table = await story.createDelta('customers', {
    schema: parseDdl(SCHEMA),
    description: 'One row for each customer account.',
    properties: { 'delta.columnMapping.mode': 'name', 'delta.enableInCommitTimestamps': 'true' },
  });
  const size = CUSTOMERS / BATCHES;
  for (let batch = 0; batch < BATCHES; batch++) {
    story.hoursAgo(115 - batch * 30);
    const rows = Array.from({ length: size }, (_, index) =>
      customer(story, batch * size + index + 1),
    );
    await story.write(table, { writer: 'crm-export', rows });
  }
}
