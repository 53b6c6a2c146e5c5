import { chmodSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseClause } from '../../src-main/engine/expression';
import { SettingsStore } from '../../src-main/shell/settings';
import { filesIn } from '../support/aged';
import { fillDisk } from '../support/disk.mjs';
import { deltaTable, tableAt, tempFolder, testService } from '../support/lake';
import { whileReadOnly } from '../support/read-only';
import { failureOf } from './changes';

/** For each kind of file, a way to store a word in it and a way to read it as a new run would. */
const kinds = {
  async settings(dataDir) {
    const open = (warn) => SettingsStore.open(join(dataDir, 'settings.json'), warn);
    const store = await open(expect.fail);
    return {
      save: (word) => store.update({ recentLakes: [word] }),
      async load() {
        const warnings = [];
        const { settings } = await open((warning) => warnings.push(warning));
        if (warnings.length === 0) return settings;
        expect(settings.recentLakes).toEqual([]);
        throw new Error(warnings[0]);
      },
    };
  },
  async drafts(dataDir) {
    const { address } = await deltaTable();
    const open = () => tableAt(address, testService({ dataDir }));
    const { call } = open();
    return {
      table: address.table,
      save: (word) => call('schema.keep-draft', { edits: parseClause(`ADD COLUMN ${word} int`) }),
      load: () => open().call('schema.draft'),
    };
  },
  connections(dataDir) {
    const service = testService({ dataDir });
    const store = { kind: 's3', signIn: 'anonymous', endpoint: 'http://127.0.0.1:9' };
    return {
      save: (name) =>
        service.call('connection.save', { name, colour: 'red', store, buckets: [name] }),
      load: () => testService({ dataDir }).call('connection.list', {}),
    };
  },
  async plans(dataDir) {
    const [table, path] = [await deltaTable(), join(dataDir, 'plan.json')];
    const planOf = (word) =>
      table.plan({ kind: 'alter', edits: parseClause(`ADD COLUMN ${word} int`) });
    const plans = { first: await planOf('first'), second: await planOf('second') };
    return {
      save: (word) => table.call('plan.save', { plan: plans[word], path }),
      load: () => testService().call('plan.load', { path }),
    };
  },
};

describe.each(Object.keys(kinds))('the file of %s', (kind) => {
  async function saved() {
    const folder = tempFolder();
    const file = await kinds[kind](folder);
    await file.save('first');
    const path = join(folder, filesIn(folder)[0]);
    const text = readFileSync(path, 'utf8');
    const expectAlone = (content) => {
      expect(readFileSync(path, 'utf8')).toBe(content);
      expect(readdirSync(dirname(path))).toHaveLength(1);
    };
    return { ...file, folder, path, text, expectAlone };
  }

  test('has a format version, and survives a disk that fills at any write', async () => {
    const { save, load, text, expectAlone } = await saved();
    expect(JSON.parse(text).formatVersion).toBe(1);
    for (const room of [0, 1, 2]) {
      const disk = fillDisk(room);
      expect(await failureOf(save('second').finally(disk.free))).toMatch(/the disk is full/);
      expectAlone(text);
    }
    expect(JSON.stringify(await load())).toContain('first');
    await save('second');
    expect(JSON.stringify(await load())).toContain('second');
  });

  test('stays as it is in a read-only folder', async () => {
    const { save, folder, table, path, text, expectAlone } = await saved();
    if (table) chmodSync(dirname(table), 0o755);
    chmodSync(path, 0o644);
    const failure = await whileReadOnly(folder, () => failureOf(save('second')));
    expect(failure).toBe(`access-denied: Cannot write ${path}: permission denied.`);
    expectAlone(text);
  });

  test('from a newer release is neither read nor replaced', async () => {
    const { save, load, path, text, expectAlone } = await saved();
    const newer = text.replace('"formatVersion": 1', '"formatVersion": 2');
    writeFileSync(path, newer);
    await expect(load()).rejects.toThrow('from a newer Lakewright');
    await expect(save('second')).rejects.toThrow('from a newer Lakewright');
    expectAlone(newer);
  });
});

test("discarding a draft leaves a newer release's in place", async () => {
  const [{ address }, dataDir] = [await deltaTable(), tempFolder()];
  const { call } = tableAt(address, testService({ dataDir }));
  await call('schema.keep-draft', { edits: parseClause('ADD COLUMN a int') });
  const [name] = filesIn(dataDir);
  writeFileSync(join(dataDir, name), '{"formatVersion": 2}');
  await expect(call('schema.keep-draft', { edits: [] })).rejects.toThrow('newer Lakewright');
  expect(filesIn(dataDir)).toEqual([name]);
});

test('an endless file is refused', async () => {
  await expect(testService().call('plan.load', { path: '/dev/zero' })).rejects.toThrow(
    'The file /dev/zero is larger than',
  );
});
