import { isDeepStrictEqual } from 'node:util';
import { expect, test } from 'vitest';
import { decodeRows } from '../../../src-main/contract/rows';
import type { Row } from '../harness';
import { create, ID_AND_NAME, insert, SharedTable } from './tables';

const COMMITS = [
  ['append', insert(0, 6)],
  ['append', insert(6, 9)],
  ['delete', 'DELETE FROM $t WHERE id IN (1, 7)'],
  ['update', 'UPDATE $t SET name = NULL WHERE id = 2'],
  [
    'merge',
    `MERGE INTO $t t USING (SELECT id, 'merged' AS name FROM range(8, 11)) s ON t.id = s.id
     WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *`,
  ],
  ['append', insert(12, 14)],
  ['compaction', 'OPTIMIZE $t'],
  ['overwrite', "INSERT OVERWRITE $t VALUES (0, 'row 0'), (3, 'other'), (20, 'new')"],
  ['restore', 'RESTORE TABLE $t TO VERSION AS OF 3'],
] as const;

function trueChanges(before: Row[], after: Row[]) {
  const lacking = (rows: Row[], others: Row[]) =>
    rows.filter((row) => !others.some(({ id }) => id === row.id));
  const differs = (row: Row) =>
    before.some((old) => old.id === row.id && !isDeepStrictEqual(old, row));
  return [
    ...lacking(after, before).map(({ id }) => `added ${String(id)}`),
    ...lacking(before, after).map(({ id }) => `removed ${String(id)}`),
    ...after.filter(differs).map(({ id }) => `changed ${String(id)}`),
  ].sort();
}

test.each([
  ['rewritten files', false],
  ['deletion vectors', true],
])('history and row diffs tell the truth about %s', async (_, enableDeletionVectors) => {
  const table = await SharedTable.bySpark(
    create(ID_AND_NAME, { enableDeletionVectors }),
    ...COMMITS.map(([, sql]) => sql),
  );
  const later = COMMITS.map((_, index) => index + 1);
  const all = await table.sql(
    later
      .map((version) => `SELECT ${version} AS version, * FROM $t VERSION AS OF ${version}`)
      .join(' UNION ALL '),
  );
  const rowsAt = (at: number) =>
    all.filter(({ version }) => version === at).map(({ id, name }) => ({ id, name }));

  const { commits } = await table.ours.call('history.page', { limit: 100 });
  expect(
    commits
      .toReversed()
      .map(({ category, rows, totals }) => [category, totals?.rows, rows.added - rows.removed]),
  ).toEqual([
    ['create', 0, 0],
    ...COMMITS.map(([category], index) => [
      category,
      rowsAt(index + 1).length,
      rowsAt(index + 1).length - rowsAt(index).length,
    ]),
  ]);

  for (const [from, to] of [
    ...later.map((version) => [version - 1, version]),
    [2, 6],
    [7, 1],
    [3, 9],
  ]) {
    const range = { from: String(from), to: String(to), offset: 0, limit: 100 };
    const expected = trueChanges(rowsAt(from), rowsAt(to));
    const diff = await table.ours.call('diff.rows', { ...range, key: ['id'] });
    const [before, after] = [decodeRows(diff.before), decodeRows(diff.after)];
    const found = diff.kinds.map((kind, row) => `${kind} ${after[row][0] ?? before[row][0]}`);
    expect(found.sort(), `${from} to ${to}`).toEqual(expected);

    const { counts } = await table.ours.call('diff.rows', range);
    const { added, removed, changed } = diff.counts;
    expect(counts, `${from} to ${to} without a key`).toMatchObject({
      added: added + changed,
      removed: removed + changed,
    });
  }
});
