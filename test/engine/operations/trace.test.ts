import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { decodeRows } from '../../../src-main/contract/rows';
import { collectFiles } from '../../../src-main/engine/model/file-sets';
import { bisect } from '../../../src-main/engine/operations/trace/bisect';
import { Trace } from '../../../src-main/engine/operations/trace/trace';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { evolving } from '../../support/evolving';
import { fingerprint, tableAt, tempFolder, testService } from '../../support/lake';

const PAGE = { offset: 0, limit: 100 };
const MAPPED = { properties: { 'delta.columnMapping.mode': 'name' } };
const rows = (...pairs) => pairs.map(([id, total]) => ({ id, total }));

async function filesAt({ made }, at?) {
  return collectFiles((await made.table.snapshot(at, UNATTENDED)).files(UNATTENDED));
}

/** Row 1 is added, spoilt, compacted and spoilt again. Gives the versions by name. */
async function spoilt(format, more = format === 'delta' ? MAPPED : {}) {
  const table = await evolving(format, 'id BIGINT, total INT', more);
  const update = (total) =>
    table.apply({ kind: 'update', set: [`total = ${total}`], where: 'id = 1' });
  const born = (await table.append(rows([1, 10], [2, 20]))).version;
  const other = (await table.append(rows([30, 30]))).version;
  const bad = (await update(-1)).version;
  const compacted = (await table.apply({ kind: 'optimize' })).version;
  const worse = (await update(-2)).version;
  return { table, born, other, bad, compacted, worse };
}

async function blame(table, input = {}) {
  const page = await table.call('blame.changes', {
    where: 'id = 1',
    key: ['id'],
    ...PAGE,
    ...input,
  });
  return { ...page, versions: page.commits.map(({ version }) => version) };
}

describe.each(['delta', 'iceberg'])('%s', (format) => {
  test('blame gives each change with its commit, in pages, and writes nothing', async () => {
    const { table, born, bad, worse } = await spoilt(format);
    const before = fingerprint(table.path);
    const all = await blame(table);
    expect(all).toMatchObject({
      versions: [born, bad, worse],
      kinds: ['added', 'changed', 'changed'],
      changedColumns: [[], [1], [1]],
      coverage: { start: 'creation', gaps: [], notes: [] },
    });
    const { commits } = await table.call('history.page', { limit: 1 });
    expect(commits[0]).toMatchObject(all.commits[2]);
    expect(await blame(table, { offset: 1, limit: 1 })).toMatchObject({
      total: 3,
      versions: [bad],
    });
    const sort = [{ column: 'id', descending: true }];
    const one = await table.call('blame.row', { sort, row: 2, key: ['id'], ...PAGE });
    expect(one.commits).toEqual(all.commits);
    await expect(table.call('blame.row', { row: 3, ...PAGE })).rejects.toThrow('no row 4');
    expect(fingerprint(table.path)).toEqual(before);
  });

  test('since and at bound the search, and a run that began earlier is said to', async () => {
    const { table, other, bad, compacted, worse } = await spoilt(format);
    expect((await blame(table, { since: bad })).versions).toEqual([bad, worse]);
    expect((await blame(table, { since: other, at: compacted })).versions).toEqual([bad]);
    expect((await blame(table, { since: '2999-01-01T00:00:00Z' })).versions).toEqual([]);
    expect((await blame(table, { since: '2001-01-01' })).total).toBe(3);
    const search = (input) => table.call('trace.bisect', { where: 'total < 0', ...input });
    expect(await search({ since: bad })).toMatchObject({ version: bad, isCertain: true });
    expect(await search({ since: worse })).toMatchObject({
      version: worse,
      isCertain: false,
      counts: [{ rows: 1 }],
    });
    await expect(search({ since: worse, at: bad })).rejects.toThrow('does not include');
  });

  test('versions whose files are gone are named, and never counted as empty', async () => {
    const { table, born, other, bad, worse } = await spoilt(format);
    rmSync((await filesAt(table, born))[0].location);
    const page = await blame(table);
    expect(page.versions).toEqual([worse]);
    expect(page.coverage.gaps.map(({ from }) => from)).toEqual([born, bad]);
    expect(page.coverage.notes).toEqual([expect.stringContaining('files are gone')]);
    const found = await table.call('trace.bisect', { where: 'id = 1' });
    expect(found).toMatchObject({
      version: bad,
      isCertain: false,
      coverage: { gaps: [{ from: born, to: other }] },
    });
    expect(found.counts.slice(-5).map((one) => one.rows)).toEqual([null, null, 1, 1, 1]);
    // Statistics rule the lost file out.
    expect(await table.call('trace.bisect', { where: 'total < 0' })).toMatchObject({
      version: bad,
      isCertain: true,
    });
    const { changes } = await table.call('blame.last', {
      sort: [{ column: 'id', descending: false }],
      ...PAGE,
    });
    expect(changes.map(({ commit, isCertain }) => [commit?.version, isCertain])).toEqual([
      [worse, true],
      [undefined, false],
      [other, false],
    ]);
    rmSync((await filesAt(table))[0].location);
    await expect(table.call('trace.bisect', { where: 'id = 1' })).rejects.toMatchObject({
      code: 'files-missing',
    });
  });

  test('a column is followed through a rewrite as another type', async () => {
    const { table, born, bad, worse } = await spoilt(format);
    await table.apply({ kind: 'rewrite-column', column: ['total'], type: 'STRING' });
    const page = await blame(table);
    expect(page.versions).toEqual([born, bad, worse]);
    expect(decodeRows(page.after)).toEqual([
      ['1', '10'],
      ['1', '-1'],
      ['1', '-2'],
    ]);
    expect((await table.call('trace.bisect', { where: "total = '-2'" })).version).toBe(worse);
  });

  test('a column that is dropped and added again is another column', async () => {
    const { table, born, bad, worse } = await spoilt(format);
    await table.alter('DROP COLUMN total');
    await table.alter('ADD COLUMN total INT');
    await table.append(rows([4, 40]));
    await table.apply({ kind: 'optimize' });
    expect(await blame(table)).toMatchObject({
      versions: [born, bad, worse],
      droppedColumns: ['total (dropped)'],
      changedColumns: [[], [2], [2]],
    });
  });

  test('bisect reads each file that statistics leave once, and can be cancelled', async () => {
    const { table, bad } = await spoilt(format);
    const { context, table: opened } = table.made;
    const trace = await Trace.open(
      opened,
      await opened.snapshot(undefined, UNATTENDED),
      {},
      UNATTENDED,
    );
    const reads = vi.spyOn(context.storage, 'localPath');
    expect((await bisect(context, trace, 'total < 0', UNATTENDED)).version).toBe(bad);
    const read = reads.mock.calls.map(([location]) => location);
    expect([read.length, new Set(read).size, trace.files.length]).toEqual([3, 3, 5]);
    const stop = new AbortController();
    const options = { signal: stop.signal, onProgress: () => stop.abort() };
    await expect(
      table.service.call('trace.bisect', { address: table.address, where: 'total < 0' }, options),
    ).rejects.toMatchObject({ code: 'cancelled' });
  });

  test('one query reads several versions', async () => {
    const { table, born } = await spoilt(format);
    const query = async (sql) => decodeRows(await table.call('rows.query', { sql, limit: 10 }));
    expect(
      await query(
        `SELECT old.total, t.total FROM "t@${born}" old JOIN t USING (id) WHERE old.total <> t.total`,
      ),
    ).toEqual([['10', '-2']]);
    await expect(query('FROM "t@99"')).rejects.toMatchObject({ code: 'version-unavailable' });
  });

  test('a filtered diff skips files, and counts only the matching rows', async () => {
    const { table, other, worse } = await spoilt(format);
    const diff = (where, key?) =>
      table.call('diff.rows', { from: other, to: worse, where, key, ...PAGE });
    expect(await diff('id = 1', ['id'])).toMatchObject({
      counts: { changed: 1, rewritten: 0 },
      filesRead: 2,
      changedCells: [0, 1],
    });
    expect((await diff('total >= 10', ['id'])).counts).toEqual({
      added: 0,
      removed: 0,
      changed: 1,
      rewritten: 2,
    });
  });

  test('a remembered key outlasts the service and a rename, and not a drop', async () => {
    const { table } = await spoilt(format);
    const dataDir = tempFolder();
    const open = () => tableAt(table.address, testService({ dataDir }));
    expect(await open().call('key.get')).toEqual({ columns: [], source: null });
    await open().call('key.remember', { columns: ['TOTAL'] });
    await table.alter('RENAME COLUMN total TO amount');
    expect(await open().call('key.get')).toEqual({ columns: ['amount'], source: 'remembered' });
    await table.alter('DROP COLUMN amount');
    expect((await open().call('key.get')).source).toBeNull();
    await expect(open().call('key.remember', { columns: ['nope'] })).rejects.toThrow('no column');
  });
});

test('a suggested key is unique and never null', async () => {
  const table = await evolving('delta', 'price DOUBLE, code STRING, order_id INT, line INT');
  const suggested = async (...more) => {
    await table.append(
      more.map(([price, code, order_id, line]) => ({ price, code, order_id, line })),
    );
    return (await table.call('key.suggest')).columns;
  };
  expect(await suggested([1, 'a', 1, 1], [2, 'b', 2, 1])).toEqual(['order_id']);
  expect(await suggested([3, 'c', 2, 2])).toEqual(['code']);
  expect(await suggested([4, null, 3, 1])).toEqual(['order_id', 'line']);
  expect(await suggested([5, 'd', 3, 1])).toEqual([]);
});

describe('a Delta log that does not reach back', () => {
  async function checkpointed() {
    const made = await spoilt('delta');
    await made.table.apply({ kind: 'checkpoint' });
    await made.table.apply({ kind: 'delete', where: 'id = 1' });
    return made.table;
  }
  const reopened = (table) => blame(tableAt(table.address));

  test('because it was cleaned up', async () => {
    const table = await checkpointed();
    for (const version of [0, 1, 2]) rmSync(table.made.commitPath(version));
    expect(await reopened(table)).toMatchObject({
      versions: ['6'],
      coverage: { first: '5', start: 'cleaned-up', notes: [expect.stringContaining('version 5')] },
    });
  });

  test.each([
    ['torn', (text) => text.slice(0, -20)],
    ['cut at a line end', (text) => text.replace(/[^\n]*\n$/, '')],
  ])('because a commit behind a checkpoint is %s', async (_, damage) => {
    const table = await checkpointed();
    const path = table.made.commitPath(3);
    writeFileSync(path, damage(readFileSync(path, 'utf8')));
    expect(await reopened(table)).toMatchObject({
      versions: ['6'],
      coverage: { first: '5', start: 'damaged' },
    });
  });
});

describe('an Iceberg history', () => {
  test('says what a rollback left out, and follows a branch', async () => {
    const { table, born, other, bad, worse } = await spoilt('iceberg');
    await table.made.createRef('branch', 'side');
    await table.made.restore(other);
    expect(await blame(table)).toMatchObject({
      versions: [born],
      coverage: { notes: ['Left out: 3 snapshots that a rollback undid.'] },
    });
    expect((await blame(table, { at: 'side' })).versions).toEqual([born, bad, worse]);
  });

  test('starts where snapshots have expired, or their metadata is lost', async () => {
    const { table, born, other, bad, compacted, worse } = await spoilt('iceberg');
    const { record } = await table.made.snapshot(bad);
    await table.made.update({ action: 'remove-snapshots', 'snapshot-ids': [BigInt(born)] });
    expect(await blame(table)).toMatchObject({
      versions: [bad, worse],
      coverage: { first: other, start: 'cleaned-up' },
    });
    rmSync(record.manifests.replace('file://', ''));
    expect(await blame(tableAt(table.address))).toMatchObject({
      versions: [worse],
      coverage: { first: compacted, start: 'damaged' },
    });
  });

  test('pairs rows by its identifier fields', async () => {
    const { table } = await spoilt('iceberg');
    const [id, total] = (await table.made.snapshot()).schemaJson.fields;
    const schema = {
      type: 'struct',
      fields: [{ ...id, required: true }, total],
      'identifier-field-ids': [id.id],
    };
    await table.made.update(
      { action: 'add-schema', schema },
      { action: 'set-current-schema', 'schema-id': -1 },
    );
    expect(await blame(table, { key: undefined })).toMatchObject({
      key: ['id'],
      kinds: ['added', 'changed', 'changed'],
    });
    expect(await table.call('key.suggest')).toEqual({
      columns: ['id'],
      source: 'identifier-fields',
    });
  });
});
