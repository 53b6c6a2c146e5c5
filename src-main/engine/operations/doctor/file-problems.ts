import type { FindingCode } from '../../../contract/doctor';
import { warning } from '../../../contract/plans';
import { count, plural } from '../../../contract/text';
import type { DataFile, FileChanges } from '../../model/data-file';
import type {
  Examination,
  Originals,
  Problem,
  Fix,
  RepairedState,
  AcceptedFixes,
} from '../../model/doctor';
import { totalsOf } from '../../model/file-sets';
import { lossOf, recovery } from '../../model/findings';
import { groupBy } from '../../util/collections';
import type { FileFault, FileInspector } from './file-inspector';

const TITLES: Partial<Record<FindingCode, string>> = {
  'data-file-missing': 'A data file is missing',
  'data-file-torn': 'A data file is torn',
  'data-file-size': 'A data file is not of its recorded size',
  'data-file-types': "A data file's types or values contradict the schema",
  'delete-file-missing': 'A file that records deleted rows is missing',
  'delete-file-torn': 'A file that records deleted rows is torn',
};

const WHOLE_FILE =
  'The file is whole, and other engines may read it, so no repair gives up its rows. Rewrite them with such an engine, or revert the commit that added them.';

/** A fix that takes a commit. One commit holds all of them. */
export interface CommitFix extends Fix {
  commit: FileChanges & Pick<AcceptedFixes, 'corrected'>;
}

export function isCommitFix(fix: Fix): fix is CommitFix {
  return 'commit' in fix;
}

export interface FileCheckInput {
  root: string;
  examination: Examination;
  repairedState: RepairedState;
  inspector: FileInspector;
  originals: Originals;
}

function resizing(file: DataFile, size: number): CommitFix {
  return {
    grade: 'inferred',
    summary: `Record its true size, ${count(size)} bytes.`,
    risks: [
      warning(
        'file-replaced',
        'A file of another size may have been rewritten since its commit. Its rows are taken as they are now.',
      ),
    ],
    commit: { added: [], removed: [], corrected: [{ file, size }] },
  };
}

function givingUp(
  { root, repairedState }: FileCheckInput,
  files: DataFile[],
  forDeletes: boolean,
): CommitFix {
  const { rows } = totalsOf(files);
  const what = `${rows === null ? 'the rows' : plural(rows, 'row')} in ${plural(files.length, 'data file')}`;
  return {
    grade: 'lossy',
    summary: forDeletes
      ? `Give up ${what}: without this file, nothing tells live rows from deleted ones.`
      : `Give up ${what}.`,
    // Computed on demand: losses are large, and only a repair plan shows them.
    get losses() {
      return files.map((file) => lossOf(root, repairedState.schema, file));
    },
    commit: { added: [], removed: files, corrected: [] },
  };
}

/** Fixes each bad file from a backup, else from files with the same rows, else as a loss. */
export async function fileProblems(
  fileCase: FileCheckInput,
  faults: FileFault[],
): Promise<Problem[]> {
  const { examination, repairedState, inspector, originals } = fileCase;
  const groups = groupBy(faults, ({ location }) => location).flatMap(([fault, ...others]) =>
    fault ? [{ fault, files: [...new Set([fault, ...others].map(({ file }) => file))] }] : [],
  );
  const recoveries = new Map<string, Fix>();
  for (const { fault } of groups) {
    const original = await originals.find(fault.location, (candidate) =>
      inspector.isOriginal(fault, candidate),
    );
    if (original) recoveries.set(fault.location, recovery(fault.location, original));
  }

  const unrecovered = faults.filter(({ location }) => !recoveries.has(location));
  const lost = new Set(
    unrecovered.filter((fault) => fault.trueSize === undefined).map(({ file }) => file),
  );
  const substituted = new Map<string, CommitFix>();
  const substitutions =
    lost.size === 0
      ? []
      : await examination.substitutes([...lost], (file) => inspector.isSound(file));
  for (const { add, remove, summary, doubt } of substitutions) {
    const commit = { added: add, removed: remove, corrected: [] };
    const fix: CommitFix = doubt
      ? { grade: 'inferred', summary, commit, risks: [doubt] }
      : { grade: 'lossless', summary, commit };
    for (const { location } of remove) substituted.set(location, fix);
  }

  const commitFor = (fault: FileFault, files: DataFile[]): CommitFix => {
    const left = files.filter(({ location }) => !substituted.has(location));
    const substitution = substituted.get(fault.file.location);
    if (substitution && left.length === 0) return substitution;
    if (fault.trueSize !== undefined && !lost.has(fault.file))
      return resizing(fault.file, fault.trueSize);
    return givingUp(fileCase, left, fault.deletes !== undefined);
  };
  const { version } = repairedState;
  const { commitRefusal, lossRefusal } = examination;
  return groups.map(({ fault, files }): Problem => {
    const commit = commitFor(fault, files);
    const noLoss = fault.code === 'data-file-types' ? WHOLE_FILE : lossRefusal;
    const refusal = commitRefusal ?? (commit.grade === 'lossy' ? noLoss : undefined);
    const fix = recoveries.get(fault.location) ?? (refusal === undefined ? commit : null);
    const from = fault.deletes ? undefined : examination.addedIn?.(fault.file);
    const hint = `${refusal ?? ''} If a backup has the file, name its folder and nothing is lost.`;
    return {
      code: fault.code,
      // Some writers record sizes wrongly, and every row can still be read.
      severity: fault.code === 'data-file-size' ? 'advice' : 'damage',
      title: TITLES[fault.code] ?? fault.code,
      location: fault.location,
      evidence: fault.evidence,
      versions: version === null ? null : { from: from ?? version, to: version },
      rows: totalsOf(files).rows,
      fix,
      ...(fix?.grade !== 'lossless' && fault.trueSize === undefined && { hint: hint.trim() }),
    };
  });
}
