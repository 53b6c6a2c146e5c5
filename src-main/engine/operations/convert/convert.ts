import { hasCode, LakewrightError, unsafe } from '../../../contract/errors';
import { partsOf, type HintOption, type HintPart } from '../../../contract/hints';
import { obstaclesIn, type FolderFinding } from '../../../contract/imports';
import type { IntentOf } from '../../../contract/intents';
import { note, type Risk, warning } from '../../../contract/plans';
import { plural } from '../../../contract/text';
import { NO_SAMPLE } from '../../../contract/work';
import type { EngineContext } from '../../context';
import type { Session } from '../../duckdb/session';
import type { FirstFiles, TableDraft } from '../../model/creation';
import type { Field, Schema } from '../../model/schema';
import type { WriteTarget, WrittenFile } from '../../model/writing';
import { readRebasedSql } from '../../scan/legacy-calendar';
import { readParquetSql } from '../../scan/parquet-schema';
import { relativeTo } from '../../storage/locations';
import { recordSkipped } from '../../storage/skipped';
import type { Task } from '../../util/task';
import { measure } from '../../writer/statistics';
import { withBoundedSession } from '../../writer/writer';
import type { TableCreation, NewTableContext } from '../import/new-table';
import { isStoredAs } from './agreement';
import type { ParquetFile } from './footers';
import { inspectFolder } from './inspect';
import { paddedColumns, requireFullValues } from './plain-table';

type Inspection = Awaited<ReturnType<typeof inspectFolder>>;

function described({ message, paths, count }: FolderFinding): string {
  const more = count > 3 ? ` and ${count - 3} more` : '';
  return paths.length > 0 ? `${message} See ${paths.slice(0, 3).join(', ')}${more}.` : message;
}

function wayPast(obstacles: FolderFinding[]): HintPart[] {
  const final = obstacles.find(({ needs }) => needs === 'never');
  if (final) return partsOf(final);
  const options = [...new Set(obstacles.map(({ needs }) => needs as HintOption))];
  const named = options.flatMap((option) => [' and ', { option }]).slice(1);
  return ['Put that right, or go ahead with ', ...named, '.'];
}

function riskOf(finding: FolderFinding): Risk {
  const { code, needs } = finding;
  if (needs === 'nothing') return note(code, described(finding));
  const fate =
    needs === 'skipBadFiles'
      ? ' Such files stay out of the table, and a vacuum leaves them in the folder.'
      : '';
  return warning(code, described(finding) + fate);
}

/** The fields that a file has, at any depth. */
function presentIn(fields: Field[], own: Schema): Field[] {
  return fields.flatMap((field) => {
    const type = own.find(({ name }) => isStoredAs(field, name))?.type;
    if (field.type.kind !== 'struct' || type?.kind !== 'struct') return type ? [field] : [];
    return [
      { ...field, type: { ...field.type, fields: presentIn(field.type.fields, type.fields) } },
    ];
  });
}

/** Refuses a file whose dates need rebasing, for a format whose readers never rebase them. */
async function requireSameDates(
  session: Session,
  { location }: ParquetFile,
  path: string,
  rebased: string,
): Promise<void> {
  const stored = await readParquetSql(session, [path]);
  const moved = await session.rows(`
    SELECT 1 FROM ${stored} AS lakewright_stored POSITIONAL JOIN ${rebased} AS lakewright_rebased
    WHERE lakewright_stored IS DISTINCT FROM lakewright_rebased LIMIT 1`);
  if (moved.length === 0) return;
  throw unsafe(
    `${location} has old dates in Spark's legacy calendar, which a table of this format would read as other dates.`,
    ['Nothing was converted. Use ', { action: 'newTable' }, ', which rebases them.'],
    { path: location },
  );
}

/** Takes statistics from the rows, as footers omit NaN and may be wrong. That also decodes them. */
async function adopted(
  { storage }: EngineContext,
  session: Session,
  file: ParquetFile,
  target: WriteTarget,
  { partitioning, plain }: Inspection,
  draft: TableDraft,
): Promise<WrittenFile> {
  const { location, entry } = file;
  const failure = (fault: string) =>
    new LakewrightError('invalid-input', `${location} ${fault}.`, {
      path: location,
      hint: 'Nothing was converted. Replace the file, or move it out of the folder.',
    });
  const path = await storage.localPath(location, { entry, signal: session.task.signal });
  const rebased = await readRebasedSql(session, path);
  const fields = presentIn(target.schema, file.shape.schema);
  const contents = await measure(session, path, fields, rebased).catch((error: unknown) => {
    throw hasCode(error, 'query-failed')
      ? failure(`is damaged inside (${error.message.split('\n')[0] ?? ''})`)
      : error;
  });
  if (contents.records !== file.records) throw failure('has changed since it was reviewed');
  if (rebased && !draft.honoursLegacyCalendar) await requireSameDates(session, file, path, rebased);
  await requireFullValues(session, file, path, paddedColumns(plain?.columns ?? []));
  const partition = partitioning.valuesOf(file);
  for (const [index, { name }] of partitioning.fields.entries()) {
    const column = contents.columns.find(({ path: [top] }) => top?.name === name);
    if (!column || file.records === 0) continue;
    const value = partition[index] ?? null;
    const agrees =
      value === null
        ? column.nulls === file.records
        : column.nulls === 0 &&
          [column.min, column.max].every((bound) => String(bound) === String(value));
    if (!agrees) throw failure(`holds values of ${name} other than the one that its folder names`);
  }
  return { location, size: entry.size, partition, ...contents };
}

function fingerprintOf(inspection: Inspection): string[] {
  const { report, files, partitioning, plain } = inspection;
  return files.map((file) => {
    const facts = `${relativeTo(report.folder, file.location)} ${file.entry.size} ${file.records}`;
    // A catalog's partition values are not in the path.
    return plain ? `${facts} ${partitioning.valuesOf(file).map(String).join('/')}` : facts;
  });
}

export async function convertInPlace(
  site: NewTableContext,
  intent: IntentOf<'convert'>,
): Promise<TableCreation> {
  const { context } = site.tables;
  const inspection = await inspectFolder(site, intent);
  const { report, files, partitioning, draft, skipped, replacement } = inspection;
  const { folder, rows, bytes } = report;
  const obstacles = obstaclesIn(report, intent);
  if (obstacles.length > 0 || !draft) {
    throw unsafe(
      `Cannot convert ${folder}. ${obstacles.map(described).join(' ')}`,
      ['Nothing was changed. ', ...wayPast(obstacles)],
      { path: folder },
    );
  }
  const fingerprint = fingerprintOf(inspection);

  /** Gathering takes long, and what the catalog's writers add meanwhile would drop out of sight. */
  const requireUnchanged = async (task: Task) => {
    const now = await inspectFolder({ ...site, task }, intent);
    const state = (each: Inspection) =>
      JSON.stringify([fingerprintOf(each), each.skipped.toSorted(), each.report.columns]);
    if (state(now) === state(inspection) && obstaclesIn(now.report, intent).length === 0) return;
    throw unsafe(
      `${site.name} was written to while it was being converted.`,
      'Nothing was converted. Pause its writers, and try again.',
    );
  };
  const fill = async (target: WriteTarget, task: Task): Promise<FirstFiles> => {
    const add: WrittenFile[] = [];
    await withBoundedSession(context, task, async (session) => {
      for (const file of files) {
        task.report({ label: 'Gathering statistics', fraction: add.length / files.length });
        add.push(await adopted(context, session, file, target, inspection, draft));
      }
    });
    if (replacement) await requireUnchanged(task);
    await recordSkipped(context.storage, folder, skipped);
    await replacement?.prepare();
    // The files are the user's own, whatever becomes of the commit.
    return { add, discard: () => Promise.resolve() };
  };
  return {
    intent: intent.folder === undefined ? intent : { ...intent, folder },
    title: `Convert ${site.name}`,
    summary: `Makes a table of ${plural(files.length, 'Parquet file')} with ${plural(rows, 'row')}, where they lie. No data is rewritten.`,
    draft,
    partitioning: partitioning.fields.map(({ name }) => name),
    totals: { rows, bytes, files: files.length },
    work: {
      readBytes: bytes,
      writeBytes: 0,
      counts: { added: rows, changed: 0, removed: 0 },
      sample: NO_SAMPLE,
    },
    risks: [
      ...report.findings.map(riskOf),
      ...(replacement?.risks ?? []),
      note(
        'plain-writers',
        'From now on, write only through the table. Files that a job merely puts in the folder are not read, and a vacuum can take them for a failed write.',
      ),
    ],
    fingerprint,
    async commit(task) {
      const result = await draft.commit((target) => fill(target, task), task);
      const unfinished = result.outcome === 'committed' ? await replacement?.finish() : null;
      return unfinished ? { outcome: 'unknown', ...unfinished } : result;
    },
  };
}
