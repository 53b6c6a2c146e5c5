import { parseClause, parseDdl } from '../expression';
import type { Table } from '../model/table';
import { formatInstant } from '../model/temporal';
import { proposeAlter } from '../operations/schema/propose';
import type { Story } from './story';

const BATCH = 150;
const SCHEMA = `
  parcel_id int NOT NULL, carrier string, weight float COMMENT 'In kilograms', zip int,
  shipped_on string, destination struct<city: string, country: string>`;
const PLACES = [
  { city: 'Porto', country: 'PT', zip: 4050 },
  { city: 'Dresden', country: 'DE', zip: 1067 },
  { city: 'Boston', country: 'US', zip: 2108 },
] as const;

async function alter(story: Story, table: Table, writer: string, ...clauses: string[]) {
  const { context, task } = story;
  const base = await table.snapshot(undefined, task);
  const edits = clauses.flatMap(parseClause);
  const { staged } = await proposeAlter({ context, table, base, task }, { kind: 'alter', edits });
  story.landed(await staged.commit(task, { writer }));
}

/** `stage` counts the changes that the loader has caught up with. */
function parcel(story: Story, id: number, stage: number) {
  const { zip, ...destination } = story.pick(PLACES);
  const day = formatInstant(story.time).slice(0, 10);
  return {
    parcel_id: id,
    carrier: id % 97 === 0 ? null : story.pick(['DHL', 'UPS', 'PostNL']),
    [stage < 2 ? 'weight' : 'weight_kg']: story.between(1, 120) / 4,
    zip: stage < 3 ? zip : String(zip).padStart(5, '0'),
    shipped_on: stage === 2 && id % 50 === 0 ? day.split('-').reverse().join('/') : day,
    destination,
    ...(stage >= 1 && { tracking_code: `LW${story.between(100_000, 999_999)}` }),
  };
}

const CHANGES = [
  ['carrier-team', 'ADD COLUMN tracking_code string AFTER carrier'],
  ['analytics', 'RENAME COLUMN weight TO weight_kg', 'ALTER COLUMN parcel_id TYPE bigint'],
  ['hotfix', 'DROP COLUMN zip', "ADD COLUMN zip string COMMENT 'Text, for its leading zeros'"],
] as const;

/**
 * A schema that drifted. `zip` was dropped and added again, so older rows lost theirs; a few
 * carriers are null; and a few dates were written the other way round.
 */
export async function writeParcels(story: Story): Promise<void> {
  story.hoursAgo(110);
  const table = await story.createDelta('parcels', {
    schema: parseDdl(SCHEMA),
    description: 'Parcels sent. Its schema has drifted: see the Schema view.',
    properties: { 'delta.columnMapping.mode': 'name', 'delta.enableInCommitTimestamps': 'true' },
  });
  for (const [stage, change] of [undefined, ...CHANGES].entries()) {
    story.hoursAgo(108 - stage * 26);
    const [writer, ...clauses] = change ?? [];
    if (writer) await alter(story, table, writer, ...clauses);
    story.hoursAgo(104 - stage * 26);
    const rows = Array.from({ length: BATCH }, (_, index) =>
      parcel(story, stage * BATCH + index + 1, stage),
    );
    await story.write(table, { writer: 'carrier-feed', rows });
  }
}
