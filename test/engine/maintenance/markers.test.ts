import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tableAt } from '../../support/lake';
import { fatesOf, lived } from './tables';

const flink = (job, operator) => ({
  'flink.job-id': job,
  'flink.operator-id': operator,
  'flink.max-committed-checkpoint-id': '7',
});
const spark = (query) => ({
  'spark.sql.streaming.queryId': query,
  'spark.sql.streaming.epochId': '3',
});
const kafka = (group) => ({ [`kafka.connect.offsets.control.${group}`]: '{"0":5}' });

/** A table of four snapshots, the first two of them past the retention, with these summaries. */
async function marked(summaries, properties = {}) {
  const table = await lived('iceberg', { properties });
  const path = join(table.path, 'metadata/v5.metadata.json');
  const entries = (summary = {}) =>
    Object.entries(summary).map((pair) => `${pair.map((one) => JSON.stringify(one)).join(':')},`);
  const waiting = [...summaries];
  const text = readFileSync(path, 'utf8');
  writeFileSync(
    path,
    text.replace(/"summary":\{/g, (start) => start + entries(waiting.shift()).join('')),
  );
  return tableAt(table.address);
}

test.each([
  ['Flink', flink('a', '1'), flink('a', '2')],
  ['Spark', spark('a'), spark('b')],
  ['Kafka Connect', kafka('a'), kafka('b')],
])('expiry keeps the last marker of each %s stream, and the way to it', async (_, one, other) => {
  const plan = await (await marked([one, one, other])).plan({ kind: 'expire' });
  expect(fatesOf(plan)).toEqual(['1 lost', '3 kept']);
  expect(plan.risks.map(({ code }) => code)).toContain('stream-markers-kept');
  await expect((await marked([one, {}, other])).plan({ kind: 'expire' })).rejects.toMatchObject({
    code: 'nothing-to-change',
    data: { hint: expect.stringContaining('lakewright.finished-streams') },
  });
});

test('a stream that is declared finished keeps nothing', async () => {
  const table = await marked([flink('a', '1'), spark('b')], {
    'lakewright.finished-streams': 'a, b',
  });
  expect(fatesOf(await table.plan({ kind: 'expire' }))).toEqual(['2 lost', '2 kept']);
});
