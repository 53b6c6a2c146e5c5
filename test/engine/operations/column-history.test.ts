import { describe, expect, test } from 'vitest';
import { evolving } from '../../support/evolving';

const BATCH = 300;
const START = Date.parse('2026-03-01T00:00:00Z');

/** Ids and times grow, totals vary, a note is now and then null, and a new order is unshipped. */
function orders(batch: number) {
  return Array.from({ length: BATCH + batch * 20 }, (_, index) => {
    const id = batch * 1000 + index;
    return {
      id,
      placed: new Date(START + id * 60_000).toISOString(),
      total: 10 + ((id * 7919) % (400 + batch * 15)),
      note: id % 13 === 0 ? null : `note ${id}`,
      shipped: null,
    };
  });
}

async function steady(format, properties) {
  const ddl = 'id BIGINT, placed TIMESTAMP, total INT, note STRING, shipped INT';
  const table = await evolving(format, ddl, { properties });
  for (let batch = 0; batch < 6; batch++) {
    await table.append(orders(batch));
    const where = `id >= ${batch * 1000} AND id % 5 = 0`;
    if (batch > 0) await table.apply({ kind: 'update', set: ['shipped = id'], where });
    if (batch === 3) await table.apply({ kind: 'optimize' });
  }
  return table;
}

describe.each([
  ['delta', {}],
  ['delta', { 'delta.enableDeletionVectors': 'true' }],
  ['iceberg', {}],
])('%s %j', (format, properties) => {
  test('a steady table has no flags, and each bad commit gets one with its reason', async () => {
    const table = await steady(format, properties);
    const flags = async () => (await table.call('trace.flags')).flags;
    expect(await flags()).toEqual([]);

    const spoil = async (set) =>
      (await table.apply({ kind: 'update', set: [set], where: 'id >= 5000 AND id % 4 = 1' }))
        .version;
    const scaled = await spoil('total = total * 100');
    const blanked = await spoil('note = NULL');
    const backdated = await spoil("placed = TIMESTAMP '1970-01-01 00:00:00'");
    const { version: emptied } = await table.apply({ kind: 'delete', where: 'id < 4000' });
    expect(await flags()).toMatchObject([
      {
        version: scaled,
        kind: 'maximum',
        column: 'total',
        reason: expect.stringMatching(/rose from .*4\d\d to 4\d{4}/),
      },
      { version: blanked, kind: 'nulls', column: 'note' },
      { version: backdated, kind: 'minimum', column: 'placed' },
      { version: emptied, kind: 'rows-lost', reason: expect.stringContaining('1,320 rows, 63%') },
    ]);
    const own = await table.call('trace.column', { column: 'note' });
    expect(own.flags.map(({ version }) => version)).toEqual([blanked, emptied]);
  }, 60_000);
});

test('an update of far more rows than usual is flagged, though its values look ordinary', async () => {
  const table = await steady('delta', {});
  const { version } = await table.apply({
    kind: 'update',
    set: ['total = 77'],
    where: 'id % 4 = 0',
  });
  expect((await table.call('trace.flags')).flags).toMatchObject([
    { version, kind: 'rows-changed', reason: expect.stringContaining('525 rows, 25%') },
  ]);
}, 60_000);

test.each(['delta', 'iceberg'])(
  '%s: a bound that was cut is not given as a value',
  async (format) => {
    const table = await evolving(format, 'seen TIMESTAMP, name STRING, part INT', {
      partitioning: ['part'],
    });
    const seen = '2026-03-01T00:00:00.000123Z';
    await table.append([
      { seen, name: 'a', part: 1 },
      { seen, name: 'z'.repeat(50), part: 2 },
      { seen: null, name: null, part: null },
    ]);
    const last = async (column) => (await table.call('trace.column', { column })).points.at(-1);
    expect(await last('part')).toMatchObject({ rows: 3, nulls: 1, min: '1', max: '2' });
    expect(await last('name')).toMatchObject({
      nulls: 1,
      min: 'a',
      max: null,
      upperBound: expect.stringMatching(/^z{15}/),
    });
    const exact = format === 'iceberg' ? seen : null;
    expect(await last('seen')).toMatchObject({ nulls: 1, min: exact, max: exact });
    await expect(last('nope')).rejects.toThrow('no column nope');
  },
);

test('deleted rows make a value unknown only where they could hold it', async () => {
  const table = await evolving('delta', 'id INT', {
    properties: { 'delta.enableDeletionVectors': 'true' },
  });
  await table.append([{ id: 1 }]);
  await table.append([5, 6, 7, 8, null].map((id) => ({ id })));
  await table.apply({ kind: 'delete', where: 'id = 8' });
  expect((await table.call('trace.column', { column: 'id' })).points.slice(-2)).toMatchObject([
    { rows: 6, nulls: 1, min: '1', max: '8' },
    { rows: 5, nulls: null, min: '1', max: null, upperBound: '8' },
  ]);
});
