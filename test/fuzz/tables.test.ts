import fc from 'fast-check';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseJson, stringifyJson } from '../../src-main/engine/codecs/json';
import { UNATTENDED } from '../../src-main/engine/util/task';
import { createService } from '../../src-main/service';
import { tableAt, testContext } from '../support/lake';
import { mutateAvro } from './avro';
import { choice, mutateBytes, mutateJson, mutateTree, mutations, pick } from './mutations';
import { fuzz, type Attempt } from './runs';
import { deltaSeed, icebergSeed } from './seeds';

/** One file of a sound table is changed, and a new service then does what a user would. */

const PAGE = { offset: 0, limit: 50 };
const WHERE = "id > 2 AND region = 'eu' AND price < 99 AND seen > '2020-01-01'";

async function visit(table, first: string, extra: number, attempt: Attempt) {
  const call = (method, input?) => attempt(() => table.call(method, input));
  const plan = (intent) => attempt(() => table.plan(intent));
  const version = (await call('table.status'))?.version ?? first;
  await call('table.info');
  await call('history.page', { limit: 50 });
  const files = await call('files.page', { ...PAGE, show: 'all', where: WHERE });
  await call('rows.page', PAGE);
  await call('doctor.table', { deep: extra % 2 === 0 });
  const others = [
    () => call('table.layout'),
    () => call('history.timeline', { limit: 50 }),
    () => call('history.actions', { ...PAGE, commit: version }),
    () => call('metadata.children', PAGE),
    () => call('files.detail', { path: files?.files[0]?.path || 'none' }),
    () => call('rows.count', { where: WHERE }),
    () => call('diff.summary', { from: first, to: version }),
    () => call('diff.rows', { ...PAGE, from: first, to: version }),
    () => call('schema.history'),
    () => call('conflicts.history', { limit: 50 }),
    () => call('maintenance.status'),
    () => plan({ kind: 'restore', to: first }),
    () => plan({ kind: 'revert', version }),
    () => plan({ kind: 'repair', accept: 'lossy' }),
    () => plan({ kind: 'delete', where: 'id = 3' }),
    () => plan({ kind: 'alter', edits: [{ op: 'add', column: ['more'], type: 'int' }] }),
    () => plan({ kind: 'optimize' }),
    () => plan({ kind: 'vacuum' }),
    () => plan({ kind: 'checkpoint' }),
  ];
  for (let next = 0; next < 5; next++) await pick(others, extra + next * 4)();
}

function fuzzFiles(name: string, runs: number, seed, filesOf, mutate) {
  const cases = fc.record({ file: choice, changes: mutations, extra: choice });
  fuzz(name, runs, cases, async () => {
    const table = await seed();
    return async ({ file, changes, extra }, attempt) => {
      const path = pick<string>(filesOf(table), file);
      const original = readFileSync(path);
      writeFileSync(path, await mutate(original, changes, path));
      const service = createService({ env: {} });
      await visit(tableAt(table.address, service), table.first, extra, attempt);
      await service.close();
      writeFileSync(path, original);
    };
  });
}

/** Half of the time it stays Parquet, with whatever types the changed actions suggest. */
async function mutateCheckpoint(bytes, changes, path) {
  if (changes[0][1] % 2) return mutateBytes(bytes, changes);
  const { database } = testContext();
  const [lines, output] = [await database.scratchPath(), await database.scratchPath()];
  const written = await database.withSession(UNATTENDED, async (session) => {
    const rows = await session.rows(`SELECT to_json(c)::VARCHAR FROM read_parquet('${path}') c`);
    const actions = rows.map(([json]) =>
      Object.fromEntries(Object.entries(parseJson(json)).filter(([, body]) => body !== null)),
    );
    const mutated = [mutateTree(actions, changes)].flat();
    writeFileSync(lines, mutated.map((action) => stringifyJson(action)).join('\n'));
    const maps = 'map_inference_threshold = 2, field_appearance_threshold = 0';
    const source = `read_json('${lines}', format = 'newline_delimited', ${maps})`;
    return session.run(`COPY (FROM ${source}) TO '${output}' (FORMAT parquet)`).then(
      () => readFileSync(output),
      () => mutateBytes(bytes, changes),
    );
  });
  await database.close();
  return written;
}

fuzzFiles(
  'Delta commits',
  4,
  deltaSeed,
  ({ logFile }) => [3, 3, 3, 2, 0].map((version) => logFile(version)),
  (bytes, changes) => mutateJson(bytes, changes, 'lines'),
);

fuzzFiles(
  'Delta checkpoints',
  2,
  deltaSeed,
  ({ logFile }) => [logFile(1, 'checkpoint.parquet')],
  mutateCheckpoint,
);

fuzzFiles(
  'Delta checksums and _last_checkpoint',
  2,
  deltaSeed,
  ({ logFile, path }) => [logFile(3, 'crc'), join(path, '_delta_log', '_last_checkpoint')],
  (bytes, changes) => mutateJson(bytes, changes),
);

fuzzFiles(
  'Iceberg metadata',
  4,
  icebergSeed,
  ({ metadata }) => [metadata],
  (bytes, changes) => mutateJson(bytes, changes),
);

fuzzFiles(
  'Iceberg manifest lists, manifests and Puffin files',
  6,
  icebergSeed,
  ({ list, manifests, puffin }) => [list, list, ...manifests, ...manifests, puffin],
  (bytes, changes, path) => (path.endsWith('.avro') ? mutateAvro : mutateBytes)(bytes, changes),
);
