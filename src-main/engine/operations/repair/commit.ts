import { fileKey, type DataFile, type FileChanges } from '../../model/data-file';
import type {
  AcceptedFixes,
  Correction,
  Examination,
  Fix,
  RepairStep,
  Salvage,
} from '../../model/doctor';
import { sum } from '../../model/file-sets';
import type { Task } from '../../util/task';
import type { CommitFix } from '../doctor/commit-fix';
import type { Restated } from './proposal';

/** The one commit that holds every fix to the table's data files. */
export interface RepairCommit extends Pick<AcceptedFixes, 'files' | 'corrected' | 'keepsRows'> {
  salvaged: Salvage[];
}

export function merged(changes: (Partial<FileChanges> | undefined)[]): FileChanges {
  const side = (name: keyof FileChanges): DataFile[] => [
    ...new Map(
      changes.flatMap((change) => change?.[name] ?? []).map((file) => [fileKey(file), file]),
    ).values(),
  ];
  return { added: side('added'), removed: side('removed') };
}

export function commitOf(fixes: CommitFix[]): RepairCommit {
  const commits = fixes.map(({ commit }) => commit);
  const files = merged(commits);
  // Several fixes may correct one file, and another may remove it.
  const corrected = new Map<string, Correction>();
  for (const correction of commits.flatMap((commit) => commit.corrected)) {
    const key = fileKey(correction.file);
    corrected.set(key, { ...corrected.get(key), ...correction });
  }
  for (const file of files.removed) corrected.delete(fileKey(file));
  return {
    files,
    corrected: [...corrected.values()],
    salvaged: commits.flatMap(({ salvaged = [] }) => salvaged),
    keepsRows: fixes.every(({ grade }) => grade !== 'lossy'),
  };
}

export function rowsRestated({
  corrected,
  salvaged,
}: Pick<RepairCommit, 'corrected' | 'salvaged'>): Restated {
  return {
    kept: { rows: salvaged.reduce((total, { rows }) => total + rows, 0), files: salvaged.length },
    recounted: corrected.reduce<number | null>(
      (total, { file, contents }) =>
        contents
          ? sum(total, file.records === null ? null : contents.records - file.records)
          : total,
      0,
    ),
  };
}

/** Writes the salvaged rows, and has the format turn the commit and its own fixes into steps. */
export async function stageCommit(
  examination: Examination,
  fixes: Fix[],
  commit: RepairCommit,
  task: Task,
): Promise<RepairStep[]> {
  const salvaged: AcceptedFixes['salvaged'] = [];
  for (const salvage of commit.salvaged)
    for (const written of await salvage.write(task)) salvaged.push({ from: salvage.from, written });
  return examination.stage({ ...commit, fixes, salvaged });
}
