import type { Check } from '../../../contract/doctor';
import type { ErrorData } from '../../../contract/errors';
import type { Totals } from '../../../contract/tables';
import { plural } from '../../../contract/text';
import type { EngineContext } from '../../context';
import type { DataFile } from '../../model/data-file';
import type { Examination, Originals, Problem } from '../../model/doctor';
import { addFile, emptyTotals } from '../../model/file-sets';
import { checkOf, skippedCheck } from '../../model/findings';
import { visibleFiles } from '../../storage/walk';
import type { Task } from '../../util/task';
import { orphanAdvice, SmallFiles } from './advice';
import { FileInspector, CheckFailures, type FileFault } from './file-inspector';
import { fileProblems } from './file-problems';

const TITLES = {
  'data-files': 'Every data file is there, at its recorded size',
  'delete-files': 'Every file that records deleted rows is there',
  'data-decodes': 'Every data file decodes as the schema says',
  orphans: 'Files that no version names',
  'small-files': 'Sizes of data files',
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
    return { problems: [], checks, obstacles: [], totals: null };
  }
  const obstacles = new CheckFailures();
  // Only advice depends on the listing, so failing to get one is no obstacle.
  const listed = await new CheckFailures().attempt(() => visibleFiles(context.storage, root, task));
  const entries = new Map(listed?.map(({ location, entry }) => [location, entry]));
  const inspector = new FileInspector(context, repairedState.schema, obstacles, task, entries);
  const isSuspect = ({ location }: { location: string | null }) =>
    suspects?.has(location ?? '') === true;
  const decodes = (file: DataFile) =>
    deep === true || isSuspect(file) || file.deletes.some(isSuspect);

  const [totals, small, deleteFiles] = [emptyTotals(), new SmallFiles(), new Set<string>()];
  const faults: FileFault[] = [];
  for await (const batch of repairedState.files(task)) {
    task.signal.throwIfAborted();
    for (const file of batch) {
      addFile(totals, file);
      small.add(file);
      for (const { location } of file.deletes) if (location !== null) deleteFiles.add(location);
    }
    for (const fault of await inspector.faults(batch, decodes)) faults.push(fault);
    task.report({ label: `Checked ${plural(totals.files, 'data file')}`, fraction: null });
  }
  const unreached = obstacles.count;
  faults.sort((left, right) => (left.location < right.location ? -1 : 1));
  const damage = await fileProblems(
    { root, examination, repairedState, inspector, originals },
    faults,
  );
  const referenced = listed && (await examination.referenced());
  const orphans = listed && referenced ? orphanAdvice(root, listed, referenced) : null;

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
  const checks = [
    check('data-files', files, /^data-file-(?!types)/),
    check('delete-files', plural(deleteFiles.size, 'file'), /^delete-file/),
    deep
      ? check('data-decodes', files, /^data-file-(?:torn|types)/)
      : skippedCheck('data-decodes', TITLES['data-decodes'], 'Only a deep check reads the rows.'),
    orphans
      ? checkOf('orphans', TITLES.orphans, `${plural(listed?.length ?? 0, 'file')} listed`, [])
      : skippedCheck('orphans', TITLES.orphans, 'Not every folder or older version could be read.'),
    checkOf('small-files', TITLES['small-files'], files, []),
  ];
  const problems = [...damage, ...(orphans ?? []), ...small.advice(root)];
  return { problems, checks, obstacles: obstacles.errors, totals };
}
