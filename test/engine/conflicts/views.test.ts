import { describe, expect, test } from 'vitest';
import { fingerprint, idRows } from '../../support/lake';
import { writeRows } from '../../support/write';
import { emptyTables, task } from '../../support/writers';

async function filled(kind) {
  const made = await emptyTables[kind]();
  const write = async (change) => (await writeRows(made.context, made.table, change, task)).version;
  const versions = [];
  for (const [region, ...ids] of [
    ['eu', 1, 2],
    ['eu', 3, 4],
    ["o'z", 5, 6],
  ])
    versions.push(await write({ rows: idRows(ids, region) }));
  const whatIf = (a, b, settings = {}) =>
    made.call('conflicts.whatIf', { scenario: { a, b, ...settings } });
  return {
    ...made,
    write,
    versions,
    whatIf,
    explain: (text, job) => made.call('conflicts.explain', { text, job }),
  };
}

const verdicts = ({ aFirst, bFirst }) => [aFirst.verdict, bFirst.verdict];
const effects = ({ remedies }) =>
  remedies.map(({ kind, conflictsLeft }) => `${kind} ${conflictsLeft}`);

describe.each(['Delta', 'Iceberg'])('%s', (kind) => {
  test('each remedy does what it says, and nothing is written', async () => {
    const t = await filled(kind);
    const before = fingerprint(t.table.location);
    const result = await t.whatIf(
      { kind: 'update', where: 'id = 1 OR id > 4' },
      { kind: 'append', where: "region = 'eu'" },
    );
    expect(verdicts(result)).toEqual(['compatible', 'conflict']);
    expect(effects(result)).toEqual(['predicate 0', 'isolation 0', 'deletion-vectors 1']);
    const [{ scenario }] = result.remedies;
    expect(await t.ids({ where: scenario.a.where })).toEqual([5, 6]);
    expect(verdicts(await t.call('conflicts.whatIf', { scenario }))).toEqual([
      'compatible',
      'compatible',
    ]);
    expect(fingerprint(t.table.location)).toEqual(before);
  });

  test('an operation meets a past commit on the files that it started from', async () => {
    const t = await filled(kind);
    const past = { kind: 'commit', version: await t.write({ deleteWhere: "region = 'eu'" }) };
    const against = async (b) => verdicts(await t.whatIf(past, b));
    expect(await against({ kind: 'compaction' })).toEqual(['conflict', 'conflict']);
    expect(await against({ kind: 'append', where: "region = 'eu'" })).toEqual([
      'compatible',
      'conflict',
    ]);
    expect(await against({ kind: 'append', where: "region = 'new'" })).toEqual([
      'compatible',
      'compatible',
    ]);
    expect(await against({ kind: 'delete', where: 'id = 99' })).toEqual([
      'compatible',
      'compatible',
    ]);
  });

  test('bad input is refused with its cause', async () => {
    const t = await filled(kind);
    const append = { kind: 'append' };
    const past = { kind: 'commit', version: t.versions[1] };
    await expect(t.whatIf(append, { kind: 'delete', where: 'nope = 1' })).rejects.toThrow(
      /Operation B: .*nope/,
    );
    await expect(t.whatIf(append, { kind: 'restore' })).rejects.toThrow('version to go back to');
    await expect(t.whatIf(past, past)).rejects.toThrow('Only one');
    await expect(t.explain('java.lang.OutOfMemoryError')).rejects.toThrow('not one of');
    await expect(t.explain(' \n')).rejects.toThrow('is empty');
    await expect(t.call('conflicts.stageRace')).rejects.toThrow("not the demo's table");
  });
});

test('marking rows lets two deletes share a file in Iceberg, and not in Delta', async () => {
  const [a, b] = [1, 2].map((id) => ({ kind: 'delete', where: `region = 'eu' AND id = ${id}` }));
  expect(effects(await (await filled('Iceberg')).whatIf(a, b))).toEqual([
    'deletion-vectors 0',
    'isolation 2',
  ]);
  expect(effects(await (await filled('Delta')).whatIf(a, b))).toEqual([
    'isolation 2',
    'deletion-vectors 2',
  ]);
});

test("Delta: older Spark's JSON names the winner, however a terminal has wrapped and coloured it", async () => {
  const t = await filled('Delta');
  const error = (version) =>
    `\u001b[31mConcurrentAppendException\u001b[0m: Files were added\r\nConflicting\r\n  commit: {"version":${version},"operation":"WRITE","operationParameters":{"version":1},"readVersion":0}`;
  expect(await t.explain(error(2))).toMatchObject({
    rule: 'data-added',
    evidence: 'recorded',
    winner: { version: '2' },
  });
  expect(await t.explain(error(40))).toMatchObject({
    winner: null,
    basis: expect.stringContaining('another table'),
  });
});

test('Delta: an error that names no commit gets an inferred winner, or none', async () => {
  const t = await filled('Delta');
  expect(await t.explain('Commit failed: a concurrent transactions added new data.')).toMatchObject(
    {
      evidence: 'inferred',
      winner: { version: '3' },
      alternatives: [{ version: '2' }, { version: '1' }],
    },
  );
  expect((await t.explain('ConcurrentDeleteDeleteException')).winner).toBeNull();
});

test.each([
  ['Delta', () => 'Commit failed: a concurrent transactions added new data.'],
  [
    'Iceberg',
    (read, found) =>
      `Requirement failed: branch main has changed: expected id ${read}, found ${found}`,
  ],
])('%s: all that fit are shown, until the job is described', async (kind, error) => {
  const t = await filled(kind);
  const eu = await t.write({ rows: idRows([7], 'eu') });
  const us = await t.write({ rows: idRows([8], 'us') });
  const text = error(t.versions[2], us);
  const open = await t.explain(text);
  expect([open.evidence, open.winner.version, open.alternatives[0].version]).toEqual([
    'inferred',
    us,
    eu,
  ]);
  const { winner, alternatives } = await t.explain(text, {
    kind: 'overwrite',
    where: "region = 'eu'",
  });
  expect(winner.version).toBe(eu);
  expect(alternatives.map(({ version }) => version)).not.toContain(us);
});

test('Iceberg: the winner is certain if it alone landed, or the error names it', async () => {
  const t = await filled('Iceberg');
  const [read, next, newest] = t.versions;
  const moved = `Requirement failed: branch main has changed: expected id ${read} != ${next}`;
  expect(await t.explain(moved)).toMatchObject({
    evidence: 'recorded',
    winner: { version: next },
    alternatives: [],
  });
  const named = `${moved} Added data files were found matching the filter for snapshots {${newest}}!`;
  expect(await t.explain(named)).toMatchObject({
    evidence: 'recorded',
    winner: { version: newest },
  });
});

test('Delta: a writer that records no read version, or an impossible one, is said to', async () => {
  const t = await filled('Delta');
  t.commit(4, { commitInfo: { userName: 'terse' } });
  t.commit(5, { commitInfo: { userName: 'terse', readVersion: 9 } });
  const { writers } = await t.call('conflicts.history', { limit: 10 });
  expect(writers).toContainEqual({ name: 'terse', commits: 2, races: 0, unrecorded: 2 });
  expect((await t.call('conflicts.race', { version: '5' })).explanation).toContain(
    'records no read version',
  );
});

test("Delta: Spark's quote of a commit leads to it, though it gives no version", async () => {
  const t = await filled('Delta');
  const { commitInfo } = t.actions(2)[0];
  for (const quoted of [commitInfo, { ...commitInfo, txnId: undefined }]) {
    const text = `ConcurrentAppendException Conflicting commit: ${JSON.stringify(quoted)}`;
    expect(await t.explain(text)).toMatchObject({ evidence: 'recorded', winner: { version: '2' } });
  }
});
