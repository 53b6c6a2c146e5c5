import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { parseClause } from '../../src-main/engine/expression';
import { createService } from '../../src-main/service';
import { retire } from '../engine/maintenance/tables';
import { filesIn } from '../support/aged';
import { cut, doctorFor } from '../support/damage';
import { tempFolder } from '../support/lake';
import { livedOnce, remember } from './lived-once';

const HELD = [5, 6];

function newRows() {
  const path = join(tempFolder(), 'rows.csv');
  writeFileSync(path, 'id,region\n7,eu\n');
  return { files: [path] };
}

/** Damage that a repair mends by replacing a file, and so by first making a backup. */
const harm = {
  delta: (path) => writeFileSync(join(path, '_delta_log/_last_checkpoint'), '{"version":99}'),
  iceberg(path) {
    const folder = join(path, 'metadata');
    const newest = readdirSync(folder).filter((name) => name.endsWith('.metadata.json'));
    cut(join(folder, newest.sort().at(-1)), 0.99);
  },
};

/** One change for each kind of write, with the ids that it leaves. */
const kinds = {
  commit: { intent: () => ({ kind: 'alter', edits: parseClause('ADD COLUMN note string') }) },
  restore: { intent: ({ versions }) => ({ kind: 'restore', to: versions[1] }), after: [3, 4] },
  'data files': { intent: () => ({ kind: 'import', source: newRows() }), after: [5, 6, 7] },
  checkpoint: { intent: () => ({ kind: 'checkpoint' }), only: 'delta' },
  'clean-up': { intent: ({ format }) => retire(format) },
  repair: { intent: () => ({ kind: 'repair', accept: 'inferred' }), harm },
};

export const changesTo = (format) =>
  Object.keys(kinds).filter((kind) => (kinds[kind].only ?? format) === format);

/** Gives `work` the table as a newly started Lakewright sees it. */
export async function afresh(path, work) {
  const service = createService({ env: {} });
  try {
    return await work(doctorFor(path, service));
  } finally {
    await service.close();
  }
}

/** A table with a past, and a change that is waiting to be made to it. */
export async function pendingChange(format, kind) {
  const { path, versions } = await livedOnce(format);
  const { intent, after = HELD, harm } = kinds[kind];
  harm?.[format](path);
  const expectHealthy = async (table, ids) => {
    expect(await table.damage()).toEqual([]);
    expect(await table.ids()).toEqual(ids);
  };
  return {
    path,
    intent: intent({ format, versions }),
    after,
    reset: remember(path),
    expectDone: (table) => expectHealthy(table, after),
    /** No worse than it was, and with no half-written file. */
    async expectWhole(table) {
      expect(filesIn(path).filter((name) => name.endsWith('.tmp'))).toEqual([]);
      if (!harm) await expectHealthy(table, HELD);
    },
  };
}

/** The error of a call, which must say what to do next. */
export async function failureOf(call: Promise<unknown>) {
  const error = await call.then(
    (result) => expect.fail(`It gave ${JSON.stringify(result)}.`),
    (thrown) => thrown,
  );
  expect(error.data, error.stack).toMatchObject({ hint: expect.any(String) });
  expect(error.code, error.cause?.stack).not.toBe('internal');
  return `${error.code}: ${error.message}`;
}
