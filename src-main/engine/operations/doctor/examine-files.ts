import type { Check, EngineEffect } from '../../../contract/doctor';
import type { ErrorData } from '../../../contract/errors';
import type { Totals } from '../../../contract/tables';
import { plural } from '../../../contract/text';
import type { EngineContext } from '../../context';
import type { DataFile } from '../../model/data-file';
import { storedDeletes } from '../../model/deletes';
import type { Examination, Originals, Problem } from '../../model/doctor';
import { addFile, emptyTotals } from '../../model/file-sets';
import { checkOf, skippedCheck } from '../../model/findings';
import { isUrl } from '../../storage/locations';
import { pause } from '../../util/pause';
import type { Task } from '../../util/task';
import { orphanAdvice, SmallFiles } from './advice';
import { CheckFailures } from './check-failures';
import type { FileFault } from './file-faults';
import { FileInspector } from './file-inspector';
import { fileProblems } from './file-problems';
import { weighLooseBounds } from './loose-bounds';
import { TableListing } from './table-listing';

const TITLES = {
  'data-files': 'Every data file is there, at its recorded size',
  'delete-files': 'Every file that records deleted rows is there',
  statistics: 'Recorded row counts and statistics are true',
  'data-decodes': 'Every data file decodes as the schema says',
  orphans: 'Files that no version names',
  'small-files': 'Sizes of data files',
};

/** Up to this many data files, every footer is read. That takes seconds in object storage. */
const MOST_FOOTERS = 2000;

const DEPTHS = {
  metadata: 'checked only against themselves',
  footers: 'compared with their Parquet footers',
  rows: 'compared with their rows',
};

interface FileSearch {
  deep?: boolean;
  /** Files to decode even without `deep`. */
  suspects?: Set<string>;
  originals: Originals;
}

interface ExaminedFiles {
  problems: Problem[];
  checks: Check[];
  obstacles: ErrorData[];
  totals: Totals | null;
  /** How far the check of every data file went. */
  depth: keyof typeof DEPTHS;
}

/** Gives a table of at most `MOST_FOOTERS` files as one batch, which `isAll` marks. */
async function* batchesOf(batches: AsyncIterable<DataFile[]>) {
  let held: DataFile[] | undefined = [];
  for await (const batch of batches) {
    const files: DataFile[] = held ? held.concat(batch) : batch;
    held = held && files.length <= MOST_FOOTERS ? files : undefined;
    if (!held) yield { files, isAll: false };
  }
  if (held) yield { files: held, isAll: true };
}

/** Leaves out the engines that do not read the table's format. */
function amongEngines({ engines: readers }: Examination, effects: EngineEffect[] = []) {
  return effects
    .map(({ engines, effect }) => ({
      engines: engines.filter((name) => readers?.includes(name) ?? true),
      effect,
    }))
    .filter(({ engines }) => engines.length > 0);
}

/** Looks up the files that metadata names, and compares them with what it says of them. */
export async function examineFiles(
  context: EngineContext,
  root: string,
  examination: Examination,
  { deep, suspects, originals }: FileSearch,
  task: Task,
): Promise<ExaminedFiles> {
  const { repairedState } = examination;
  if (!repairedState) {
    const reason = "The current version's files are not known.";
    const checks = Object.entries(TITLES).map(([id, title]) => skippedCheck(id, title, reason));
    return { problems: [], checks, obstacles: [], totals: null, depth: 'metadata' };
  }
  const obstacles = new CheckFailures();
  // Only advice depends on the listing, so failing to get one is no obstacle.
  const list = () =>
    new CheckFailures().attempt(() => TableListing.read(context.storage, root, task));
  // A bucket's listing spares a request for each file. A disk's would only take up memory until later.
  const listing = isUrl(root) ? list() : undefined;
  const inspector = new FileInspector(
    context,
    repairedState.schema,
    obstacles,
    task,
    await listing,
  );
  const isSuspect = ({ location }: { location: string | null }) =>
    suspects?.has(location ?? '') === true;
  const decodes = (file: DataFile) =>
    deep === true ||
    (!!suspects?.size && (isSuspect(file) || storedDeletes([file]).some(isSuspect)));

  const [totals, small, deleteFiles] = [emptyTotals(), new SmallFiles(), new Set<string>()];
  const faults: FileFault[] = [];
  let isSmall = false;
  for await (const { files: batch, isAll } of batchesOf(repairedState.files(task))) {
    isSmall = isAll;
    for (const file of batch) {
      addFile(totals, file);
      small.add(file);
    }
    for (const { location } of storedDeletes(batch))
      if (location !== null) deleteFiles.add(location);
    await pause(task);
    for (const fault of await inspector.faults(batch, decodes, isAll ? 'footers' : 'themselves'))
      faults.push(fault);
    task.report({ label: `Checked ${plural(totals.files, 'data file')}`, fraction: null });
  }
  await weighLooseBounds(repairedState, faults, task);
  const unreached = obstacles.count;
  faults.sort((left, right) => (left.location < right.location ? -1 : 1));
  const listed = await (listing ?? list());
  const unnamed = await listed?.unnamed(examination);
  const { problems: damage, relinked } = await fileProblems(
    {
      context,
      task,
      root,
      examination,
      repairedState,
      inspector,
      originals,
      unnamed: unnamed ?? [],
    },
    faults,
  );
  const strays = unnamed?.filter(({ location }) => !relinked.has(location));
  const orphans = strays && orphanAdvice(root, strays);

  const check = (id: keyof typeof TITLES, detail: string, codes: RegExp): Check => {
    const result = checkOf(
      id,
      TITLES[id],
      detail,
      damage.filter(({ code }) => codes.test(code)),
    );
    return result.outcome === 'passed' && unreached > 0
      ? skippedCheck(id, TITLES[id], `Storage did not answer for ${plural(unreached, 'file')}.`)
      : result;
  };
  const files = plural(totals.files, 'data file');
  const isCompared = isSmall && inspector.unsettled === 0;
  const { unopened } = inspector;
  const depth =
    unreached + unopened > 0 ? 'metadata' : deep ? 'rows' : isCompared ? 'footers' : 'metadata';
  const statistics = check(
    'statistics',
    `${files}, ${DEPTHS[depth]}`,
    /^data-file-(?:rows|statistics|partition)/,
  );
  const decoding = check(
    'data-decodes',
    files,
    deep
      ? /^data-file-(?:torn|malformed|types|nanoseconds|nulls)/
      : /^data-file-(?:malformed|types|nanoseconds|nulls)/,
  );
  const checks = [
    check('data-files', files, /^data-file-(?:missing|misplaced|torn|size)/),
    check('delete-files', plural(deleteFiles.size, 'file'), /^delete-file/),
    statistics.outcome === 'passed' && inspector.unsettled > 0
      ? skippedCheck(
          'statistics',
          TITLES.statistics,
          `The footers of ${plural(inspector.unsettled, 'file')} disagree with them. Only a deep check reads that many rows.`,
        )
      : statistics,
    (deep && unopened === 0) || decoding.outcome === 'failed'
      ? decoding
      : skippedCheck(
          'data-decodes',
          TITLES['data-decodes'],
          deep
            ? `Lakewright cannot read ORC, which is the format of ${plural(unopened, 'file')}.`
            : 'Only a deep check reads the rows.',
        ),
    orphans
      ? checkOf('orphans', TITLES.orphans, `${plural(listed?.count ?? 0, 'file')} listed`, [])
      : skippedCheck('orphans', TITLES.orphans, 'Not every folder or older version could be read.'),
    checkOf('small-files', TITLES['small-files'], files, []),
  ];
  const problems = [...damage, ...(orphans ?? []), ...small.advice(root)].map((problem) => ({
    ...problem,
    affects: amongEngines(examination, problem.affects),
  }));
  return { problems, checks, obstacles: obstacles.errors, totals, depth };
}
