import { hasCode, LakewrightError } from '../../../contract/errors';
import { hinted } from '../../../contract/hints';
import type { IntentOf } from '../../../contract/intents';
import { type ApplyResult, note, type Plan, type Risk } from '../../../contract/plans';
import { count, plural } from '../../../contract/text';
import { isInstant } from '../../expression/casts/cast';
import type { DataFile } from '../../model/data-file';
import type { RepairableTable } from '../../model/doctor';
import { collectFiles, emptyTotals, sum, totalsOf } from '../../model/file-sets';
import { lossOf } from '../../model/findings';
import { allFields } from '../../model/schema';
import type { Snapshot } from '../../model/snapshot';
import type { WrittenFile } from '../../model/writing';
import { rebaseForWriting, rebasesOf } from '../../scan/legacy-calendar';
import { parquetPaths } from '../../scan/presence';
import { scan } from '../../scan/scan';
import { realLocation } from '../../storage/confined';
import { isInside, toLocation } from '../../storage/locations';
import { inBatch } from '../../storage/storage';
import type { Task } from '../../util/task';
import { withKeptCodec } from '../../writer/kept-codec';
import { asStored } from '../../writer/parquet-files';
import { copyRows } from '../../writer/writer';
import { createEmptyTable } from '../empty-table';
import type { Derivation } from '../plans/derivation';
import type { Tables } from '../tables';
import { statedZoneName } from '../zones/check';
import { RepairJournals, repairId } from './journal';
import { describeRepair, NO_DETAIL } from './proposal';
import { reportClosing, reportOpening } from './report';
import { leavingOut, openSource, type Source } from './salvage-source';

type Intent = IntentOf<'salvage'>;

const BATCH_BYTES = 256 * 2 ** 20;

async function requireFreshFolder({ context }: Tables, table: string, to: string): Promise<void> {
  const refusal = (reason: string) =>
    new LakewrightError('unsafe-operation', `Cannot salvage into ${to}: ${reason}.`, {
      path: to,
      hint: 'Name a new folder outside the table.',
    });
  if (isInside(await realLocation(table), await realLocation(to)))
    throw refusal('it lies inside the table');
  const entry = await context.storage.stat(to);
  if (entry?.kind === 'file') throw refusal('it is a file');
  if (entry && (await context.storage.list(to)).length > 0) throw refusal('it is not empty');
}

/** Files of one partition stay together, so that each batch makes few new files. */
function batches(files: DataFile[]): DataFile[][] {
  const keyed = files.map((file) => ({ file, key: JSON.stringify(file.partition()) }));
  const all: DataFile[][] = [];
  let bytes = Infinity;
  for (const { file } of keyed.sort((left, right) => left.key.localeCompare(right.key))) {
    if (bytes >= BATCH_BYTES) {
      all.push([]);
      bytes = 0;
    }
    all.at(-1)?.push(file);
    bytes += file.size;
  }
  return all;
}

async function countRows({ context }: Tables, snapshot: Snapshot, task: Task): Promise<number> {
  let rows = 0;
  for (const files of batches(await collectFiles(snapshot.files(task)))) {
    rows += await inBatch(context.storage, () =>
      context.database.withSession(task, async (session) => {
        const { sql } = await scan(session, context.storage, files, snapshot.schema);
        return session.count(`FROM (${sql})`);
      }),
    );
  }
  return rows;
}

/** Reads legacy-calendar files first, as a refusal during the copy would leave a table behind. */
async function requireRebasable(
  { context: { storage, database } }: Tables,
  { snapshot, sound }: Source,
  zone: string | undefined,
  task: Task,
): Promise<void> {
  const timed = snapshot.schema.filter((field) =>
    allFields([field]).some(({ type }) => isInstant(type)),
  );
  if (timed.length === 0) return;
  for (const files of batches(sound.filter((file) => file.honoursLegacyCalendar))) {
    await inBatch(storage, () =>
      database.withSession(task, async (session) => {
        rebaseForWriting(session, zone);
        const paths = await parquetPaths(session, storage, files);
        const rebases = await rebasesOf(session, paths);
        const legacy = files.filter((_, index) => rebases.has(paths[index] ?? ''));
        const { sql } = await scan(session, storage, legacy, timed);
        await session.rows(`SELECT max(hash(COLUMNS(*))) FROM (${sql})`);
      }),
    );
  }
}

async function copy(
  tables: Tables,
  repairable: RepairableTable,
  source: Source,
  plan: Plan,
  intent: Intent,
  task: Task,
): Promise<ApplyResult> {
  const { context } = tables;
  const { to } = intent;
  const format = tables.formats.find(({ name }) => name === repairable.format);
  if (!format) throw new Error(`There is no format ${repairable.format}.`);
  const startedAt = new Date(context.now()).toISOString();
  const { snapshot, sound } = source;
  const zone = statedZoneName(plan.intent);
  await requireRebasable(tables, source, zone, task);
  const { schema, partitioning, description } = snapshot;
  const plain = { schema, partitioning, description: description ?? undefined };
  const definition = repairable.copyDefinition?.(plain, snapshot.properties) ?? plain;
  const table = await createEmptyTable(format, { table: to }, definition, task);
  const base = await table.snapshot(undefined, task);
  const layout = await withKeptCodec(context, base.layout(), base, task, sound);
  const target = { schema: base.schema, layout };
  const add: WrittenFile[] = [];
  const all = batches(sound);
  for (const [index, files] of all.entries()) {
    task.report({ label: 'Copying rows', fraction: index / all.length });
    const written = await context.database
      .withSession(task, (session) => {
        rebaseForWriting(session, zone);
        return inBatch(context.storage, () =>
          copyRows(context, session, { schema, files }, target),
        );
      })
      .catch((error: unknown) => {
        if (
          !hasCode(error, 'files-missing', 'broken-table', 'query-failed') ||
          intent.accept === 'lossy'
        )
          throw error;
        const hint = [
          leavingOut,
          ` to copy the rest, into a new folder: the table in ${to} has no rows.`,
        ];
        throw LakewrightError.from({ ...error.data, ...hinted(hint) });
      });
    add.push(...written);
  }
  if (add.length > 0) {
    const result = await (
      await table.stage(base, { kind: 'write', add, remove: [] }, task)
    ).commit(task);
    if (result.outcome !== 'committed') return result;
  }
  const copied = await table.snapshot(undefined, task);
  const verification = `The new table in ${to} reads back ${plural(await countRows(tables, copied, task), 'row')}; the plan expected ${count(plan.effect.after.rows)}.`;
  const journals = new RepairJournals(context.storage, to);
  const id = repairId(startedAt, context.newId());
  const closing = reportClosing(
    'Verification',
    new Date(context.now()).toISOString(),
    verification,
  );
  await journals.appendReport(id, [...reportOpening(plan, startedAt, [], []), ...closing]);
  const repair = { id: null, report: journals.reportLocation(id), verification, remaining: [] };
  return { outcome: 'committed', version: copied.version, undo: null, repair };
}

/** Copies the rows of one version into a new table, and leaves the old one alone. */
export async function deriveSalvage(
  tables: Tables,
  repairable: RepairableTable,
  intent: Intent,
  task: Task,
): Promise<Derivation> {
  const to = toLocation(intent.to);
  // Refuses a name that is no zone.
  statedZoneName(intent);
  await requireFreshFolder(tables, repairable.location, to);
  const token = await repairable.token(task);
  const { table, source } = await openSource(tables, repairable, intent, task);
  const { snapshot, sound, lost } = source;
  // Refuses a type that cannot be written, before anything is.
  snapshot.schema.forEach(asStored);
  const named = `${table.traits.versionNoun} ${snapshot.version ?? 'none'}`;
  const status = await table.status(task);
  const risks: Risk[] = [
    note(
      'new-table',
      'The new table has the columns, partitioning, rows and settings for statistics and compression. History, other properties and constraints stay behind.',
    ),
  ];
  if (status.damage || status.version !== snapshot.version) {
    const message = `Whatever was committed after ${named} is not in the copy: rows added since are absent, and rows deleted since are back.`;
    risks.unshift({ code: 'older-version', severity: 'warning', message });
  }
  const recorded = totalsOf(sound);
  const after = { ...recorded, rows: sum(recorded.rows, source.recounted) };
  const files = { added: sound, removed: [] };
  const losses = lost.map((file) => lossOf(table.location, snapshot.schema, file));
  const without =
    lost.length > 0 ? `, without ${plural(lost.length, 'file')} that cannot be read` : '';
  return {
    tableId: snapshot.tableId,
    baseVersion: snapshot.version,
    baseToken: token,
    intent: { ...intent, to, at: snapshot.version ?? undefined },
    title: `Salvage ${named}`,
    summary: `Salvaging copies ${after.rows === null ? 'the rows' : plural(after.rows, 'row')} of ${named} into a new table in ${to}${without}. This table is not changed.`,
    ...describeRepair({
      before: emptyTotals(),
      after,
      files,
      risks,
      repair: { ...NO_DETAIL, grade: lost.length > 0 ? 'lossy' : 'lossless', losses },
    }),
    apply: (applying, { plan }) =>
      copy(tables, repairable, source, plan, { ...intent, to }, applying),
  };
}
