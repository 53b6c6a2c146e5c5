import type {
  Adoption,
  Check,
  EngineEffect,
  Finding,
  Grade,
  History,
  Loss,
  Trace,
} from '../../contract/doctor';
import type { ErrorData } from '../../contract/errors';
import type { Risk } from '../../contract/plans';
import type { FormatName, TableAddress } from '../../contract/tables';
import type { JsonObject } from '../codecs/json';
import type { Content } from '../storage/storage';
import type { Task } from '../util/task';
import type { CommitOutcome } from './commit';
import type { TableDefinition } from './creation';
import type { DataFile, FileChanges } from './data-file';
import type { Schema } from './schema';
import type { FileLayout, WrittenFile } from './writing';

/** The folder inside a table where repairs keep their journals, backups and reports. */
export const OWN_FOLDER = '_lakewright';

/** A candidate for the original content of a lost or damaged file. It has not been verified. */
export interface Original {
  /** Ends the sentence "Take it from …". */
  source: string;
  size: number;
  /** Set for a writer's temporary file, which may never have been published. */
  isDraft?: boolean;
  read(): Promise<Uint8Array>;
  /** A path on this machine that holds its bytes. */
  localPath(): Promise<string>;
}

/** Every place that a file can be recovered from: backups, temporary files, object versions. */
export interface Originals {
  /** The first candidate that `isGenuine` accepts. */
  find(
    location: string,
    isGenuine: (candidate: Original) => Promise<boolean>,
  ): Promise<Original | null>;
}

export interface ExamineOptions {
  task: Task;
  /** Also run the costly checks. The shared code checks data files, not the format. */
  deep: boolean;
  originals: Originals;
  /** The names of the histories that the user chose. */
  choose: string[];
}

/**
 * One action of a repair. Steps are journalled before any runs, then run in order, perhaps again
 * after a crash. What they replace is backed up. All files lie inside the table.
 */
export type RepairStep =
  | { kind: 'write'; location: string; content: Content }
  | { kind: 'set-aside'; location: string }
  /** A commit or pointer swap for `RepairableTable.publish`. Null `undo` makes a repair final. */
  | { kind: 'publish'; summary: string; request: JsonObject; undo: JsonObject | null };

/** The best repair for a finding. Its text must be free of clocks and random ids. */
export interface Fix {
  grade: Grade;
  summary: string;
  /** Say here if deleted rows may come back. */
  risks?: Risk[];
  /** Files that it takes into the table on inference. Paths are relative to the table. */
  adopted?: Adoption[];
  /** Rows that it gives up; `lossOf` makes one from a data file. */
  losses?: Loss[];
  /** How the current version's files differ afterwards from those that can be read today. */
  files?: Partial<FileChanges>;
  /** Called only when the repair is applied. Absent where `Examination.stage` does the work. */
  steps?(): Promise<RepairStep[]>;
}

/** A history as a format infers it. Shared code counts its rows and samples them. */
export interface InferredHistory extends Omit<History, 'rows'> {
  rows?: History['rows'];
}

/** A finding as a format makes it. `location` is absolute. Damage must have `affects`. */
export interface Problem extends Omit<
  Finding,
  'path' | 'repairs' | 'versions' | 'rows' | 'choice'
> {
  location: string;
  versions?: Finding['versions'];
  rows?: Finding['rows'];
  /** `repair` applies the fixes for damage, and `relocate` the fix for `table-moved`. */
  fix: Fix | null;
  /** True if `Examination.repairedState` assumes this fix. Without it, nothing is committed. */
  essential?: boolean;
  /** Set where several histories fit. `fix` is then the chosen one's, or null. */
  choice?: { timeline: Trace[]; histories: InferredHistory[] };
}

/** The current version as it will be once every essential fix is applied. */
export interface RepairedState {
  version: string | null;
  schema: Schema;
  files(task: Task): AsyncIterable<DataFile[]>;
  /** How new data files must be written. */
  layout?(): FileLayout;
}

/** Sound files that hold exactly the rows of lost ones, such as the inputs of a compaction. */
export interface Substitution {
  lost: DataFile[];
  /** All of these leave the table: the lost files, and any that were written along with them. */
  remove: DataFile[];
  add: DataFile[];
  /** One imperative sentence. */
  summary: string;
  /** Set if nothing states that the rows are the same, which makes the repair an inferred one. */
  doubt?: Risk;
}

/** What metadata should record of a sound file. Whatever is absent stays as it is. */
export interface Correction {
  file: DataFile;
  /** Where the file really lies. */
  location?: string;
  size?: number;
  /** Measured from all its rows, deleted ones too. A column that is not listed gets no statistics. */
  contents?: Pick<WrittenFile, 'records' | 'columns'>;
}

/** The sound rows of a spoilt file, which a fix copies into new files. */
export interface Salvage {
  /** The fix must also remove it. */
  from: DataFile;
  /** How many live rows the new files will hold. */
  rows: number;
  /** Called only when the repair is applied. The files get fresh names inside the table. */
  write(task: Task): Promise<Omit<WrittenFile, 'partition'>[]>;
}

/** The fixes that the user accepted. The files must be objects from the same examination. */
export interface AcceptedFixes {
  /** The format's own fixes, in order. Their `steps` run before the staged ones. */
  fixes: Fix[];
  /** The file changes to commit on top of the repaired state. Often there are none. */
  files: FileChanges;
  /** At most one for each file. */
  corrected: Correction[];
  /** New files that hold the sound rows of `from`, which is among the removed, in its partition. */
  salvaged: { from: DataFile; written: Omit<WrittenFile, 'partition'> }[];
  /** False if rows are given up. */
  keepsRows: boolean;
}

/** The result of a format's check of its own metadata. Shared code checks the data files. */
export interface Examination {
  /** Null if nothing that survives states it. */
  tableId: string | null;
  /** The newest version that there is evidence of. */
  version: string | null;
  /** The newest version whose metadata reads as the table stands. */
  readableVersion: string | null;
  checks: Check[];
  problems: Problem[];
  /** Null if the current version's files cannot be known, even with the fixes. */
  repairedState: RepairedState | null;
  /** Why no commit can be made on the repaired state, as a sentence; null if one can. */
  commitRefusal: string | null;
  /** The same, for a commit that gives up rows. */
  lossRefusal?: string;
  /** The engines that read the format. */
  engines?: EngineEffect['engines'];
  /** The engines that fail on a data file whose recorded size is wrong, and what that counts as. */
  wrongSize?: { failing: EngineEffect['engines']; severity: Finding['severity'] };
  /** Visits every data and delete file that retained metadata or a fix names. Null if unknowable. */
  eachReferenced: ((visit: (location: string) => void) => Promise<void>) | null;
  /** The version that added one of the repaired state's files, if it is still known. */
  addedIn?(file: DataFile): string | undefined;
  /** `isSound` tells whether a file and its delete files are whole in storage. */
  substitutes(
    lost: DataFile[],
    isSound: (file: DataFile) => Promise<boolean>,
  ): Promise<Substitution[]>;
  /**
   * Called once, only when the repair is applied. It may itself write files under fresh names
   * that nothing refers to yet; whatever readers can see must be a step.
   */
  stage(accepted: AcceptedFixes): Promise<RepairStep[]>;
}

/** A table that may be too broken to open. Damage is reported, and access errors are thrown. */
export interface RepairableTable {
  readonly format: FormatName;
  /** Absolute, and without credentials. */
  readonly address: TableAddress;
  readonly name: string;
  /** The folder where the table lies. */
  readonly location: string;
  /** Why nothing in it may be repaired. It can still be examined and salvaged. */
  readonly readOnly?: ErrorData;
  /** Changes whenever anyone commits. Stable across processes, and cheap. */
  token(task: Task): Promise<string>;
  /** False for a file, by its path in the table, on which the token cannot depend. */
  mayChangeToken?(path: string): boolean;
  /** Reads from storage, never from a cache, and writes nothing. */
  examine(examineOptions: ExamineOptions): Promise<Examination>;
  /**
   * Takes a `publish` step, on the condition that nobody else has committed. One that has already
   * landed gives `committed`. The request may come from a journal in the table, so validate it.
   */
  publish(request: JsonObject): Promise<CommitOutcome>;
  /** The files, relative to the table, that this `publish` step writes again or deletes. */
  rewrittenBy?(request: JsonObject): string[];
  /** Why removing these files, relative to the table, cannot undo this `publish` step. */
  undoRefusal?(request: JsonObject, removed: string[]): Promise<string | null>;
  /** Adjusts a salvaged copy's definition, given the properties of the original table. */
  copyDefinition?(definition: TableDefinition, properties: Record<string, string>): TableDefinition;
}
