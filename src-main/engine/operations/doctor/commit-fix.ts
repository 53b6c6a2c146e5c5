import type { EngineContext } from '../../context';
import type { FileChanges } from '../../model/data-file';
import type {
  AcceptedFixes,
  Examination,
  Fix,
  Originals,
  RepairedState,
  Salvage,
} from '../../model/doctor';
import type { Child } from '../../storage/storage';
import type { Task } from '../../util/task';
import type { FileInspector } from './file-inspector';

/** A fix that takes a commit. One commit holds all of them. */
export interface CommitFix extends Fix {
  commit: FileChanges & Pick<AcceptedFixes, 'corrected'> & { salvaged?: Salvage[] };
}

export function isCommitFix(fix: Fix): fix is CommitFix {
  return 'commit' in fix;
}

/** What it takes to turn the faults of files into problems and fixes. */
export interface FileCheckInput {
  context: EngineContext;
  task: Task;
  root: string;
  examination: Examination;
  repairedState: RepairedState;
  inspector: FileInspector;
  originals: Originals;
  /** The files in the table's folder that no version names. Empty if that is not known. */
  unnamed: Child[];
}
