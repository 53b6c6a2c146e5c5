import fc from 'fast-check';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect } from 'vitest';
import { stringifyJson } from '../../src-main/engine/codecs/json';
import { sealed } from '../../src-main/engine/operations/plans/plan-document';
import { SettingsStore } from '../../src-main/shell/settings';
import { jsonLines, parquetFiles } from '../engine/import/files';
import { tableAt, tempFolder, testService } from '../support/lake';
import { choice, mutateBytes, mutateJson, mutateText, mutateTree } from './mutations';
import { mutations, pick } from './mutations';
import { fuzz } from './runs';
import { row, seedTable } from './seeds';

/** Files that users save, and files that Lakewright keeps. */

const cases = fc.record({ seed: choice, changes: mutations });
const json = (value) => Buffer.from(JSON.stringify(value));
const EDITS = [
  { op: 'add', column: ['place', 'zip'], type: 'int', after: 'city', basis: { ids: ['place'] } },
  { op: 'comment', column: ['id'], comment: 'key', basis: { ids: ['id'], value: '' } },
  { op: 'set-property', key: 'owner', value: 'me' },
];

fuzz('plan files', 40, cases, async () => {
  const table = await seedTable('delta');
  await table.append(5);
  const plans = await Promise.all(
    [
      { kind: 'restore', to: '0' },
      { kind: 'alter', edits: EDITS },
      { kind: 'update', set: ['price = 1'], where: 'id = 5' },
      { kind: 'optimize', sortBy: ['id'], targetBytes: 2 ** 20 },
      { kind: 'checkpoint' },
    ].map(table.plan),
  );
  const path = join(table.folder, 'plan.json');
  return ({ seed, changes }, attempt) => {
    const plan = pick(plans, seed);
    // Anyone can work the checksum out again.
    const resealed = (key) =>
      json(sealed({ ...plan, [key]: JSON.parse(stringifyJson(mutateTree(plan[key], changes))) }));
    const key = pick([null, 'intent', 'intent', 'baseToken', 'baseVersion', 'effect'], seed >> 3);
    writeFileSync(path, key ? resealed(key) : mutateJson(json(plan), changes));
    return attempt(() => table.service.call('plan.load', { path, address: table.address }));
  };
});

fuzz('schema files', 60, cases, async () => {
  const table = await seedTable('iceberg');
  const fields = (make) => ({ type: 'struct', fields: ['id', 'place'].map(make) });
  const list = { type: 'list', 'element-id': 9, 'element-required': false, element: 'fixed[2]' };
  const map = { type: 'map', keyType: 'string', valueType: 'decimal(9,2)' };
  const seeds = [
    fields((name, id) => ({ id, name, required: true, type: id ? list : 'long', doc: 'x' })),
    fields((name, id) => ({ name, nullable: true, type: id ? map : 'long', metadata: {} })),
  ];
  const path = join(table.folder, 'schema.json');
  return ({ seed, changes }, attempt) => {
    writeFileSync(path, mutateJson(json(pick(seeds, seed)), changes));
    return attempt(() => table.call('schema.compare', { source: { kind: 'path', path } }));
  };
});

fuzz('drafts', 50, cases, async () => {
  const dataDir = tempFolder();
  const table = tableAt((await seedTable('delta')).address, testService({ dataDir }));
  await table.call('schema.keep-draft', { edits: EDITS });
  const folder = join(dataDir, 'schema-drafts');
  const path = join(folder, readdirSync(folder)[0]);
  const original = readFileSync(path);
  return async ({ changes }, attempt) => {
    writeFileSync(path, mutateJson(original, changes));
    const draft = await attempt(() => table.call('schema.draft'));
    if (draft) await attempt(() => table.call('schema.check', { edits: draft.edits }));
  };
});

fuzz('settings', 40, cases, async () => {
  const path = join(tempFolder(), 'settings.json');
  const window = { x: 0, y: 0, width: 800, height: 600, maximised: false };
  const seed = { formatVersion: 1, theme: 'dark', recentLakes: [], paneSizes: { a: 9 }, window };
  return ({ changes }, attempt) => {
    writeFileSync(path, mutateJson(json(seed), changes));
    return attempt(async () => {
      const store = await SettingsStore.open(path, () => undefined);
      expect(store.settings.theme).toMatch(/^(dark|system)$/);
      await store.update({ theme: 'light' });
    });
  };
});

fuzz('repair journals', 8, cases, async () => {
  const table = await seedTable('delta');
  await table.commit({ kind: 'checkpoint' });
  writeFileSync(join(table.path, '_delta_log', '_last_checkpoint'), '{');
  await table.commit({ kind: 'repair', accept: 'lossless', advice: true });
  const repairs = join(table.path, '_lakewright', 'repairs');
  const path = join(repairs, readdirSync(repairs)[0], 'journal.json');
  const journal = JSON.parse(readFileSync(path, 'utf8'));
  return async ({ seed, changes }, attempt) => {
    const { plan, ...rest } = { ...journal, state: pick(['done', 'running', 'undoing'], seed) };
    const outside = () => stringifyJson({ plan, ...mutateTree(rest, changes) });
    writeFileSync(path, seed % 4 ? outside() : mutateJson(json({ ...rest, plan }), changes));
    await attempt(() => table.call('doctor.table'));
    await attempt(() => table.plan({ kind: 'undo-repair' }));
    await attempt(() => table.plan({ kind: 'repair', accept: 'lossy' }));
  };
});

fuzz('import sources', 20, cases, async () => {
  const table = await seedTable('delta');
  const csv =
    'id,region,price,seen\n1,"e,u",1.50,2024-02-29 10:00:00\n2,us,,2024-03-01T00:00:00Z\n';
  const lines = Buffer.from(jsonLines([1, 2].map(row)));
  const select = "SELECT 1 AS id, 'eu' AS region, {city: 'Oslo', tags: ['a']} AS place";
  const parquet = readFileSync((await parquetFiles(table.folder, { 'seed.parquet': select }))[0]);
  const kinds = [
    ['a.csv', (changes) => mutateText(csv, changes)],
    ['a.csv', (changes) => mutateBytes(Buffer.from(`\ufeff${csv}`, 'utf16le'), changes)],
    ['a.csv.gz', (changes) => mutateBytes(gzipSync(csv), changes)],
    ['a.jsonl', (changes) => mutateJson(lines, changes, 'lines')],
    ['a.jsonl', (changes) => mutateJson(lines, changes, 'lines')],
    ['a.json', (changes) => mutateText(JSON.stringify([row(1)], null, 1), changes)],
    ['a.parquet', (changes) => mutateBytes(parquet, changes)],
  ] as const;
  const fresh = tableAt({ table: join(table.folder, 'new') }, table.service);
  return async ({ seed, changes }, attempt) => {
    const [name, mutate] = pick(kinds, seed);
    const source = table.source(`${seed}${name}`, mutate(changes));
    const format = pick(['delta', 'iceberg', null], seed >> 4);
    await attempt(() =>
      format
        ? fresh.plan({ kind: 'create', format, source })
        : table.plan({ kind: 'import', source, addColumns: true }),
    );
    rmSync(source.files[0]);
  };
});
