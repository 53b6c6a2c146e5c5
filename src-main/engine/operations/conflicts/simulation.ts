import {
  simulatedNames,
  type SimulatedOperation,
  type Scenario,
} from '../../../contract/conflicts';
import { invalidInput } from '../../../contract/errors';
import { partitionOf } from '../../conflicts/clashes';
import { mayMatch, mustMatch } from '../../expression';
import type { WinningCommit } from '../../model/conflict-checker';
import type { DataFile } from '../../model/data-file';
import { collectFiles } from '../../model/file-sets';
import {
  definitionChanges,
  fileMoves,
  readWriteSet,
  type ReadWriteSet,
} from '../../model/read-write-set';
import type { Snapshot } from '../../model/snapshot';
import type { Table } from '../../model/table';
import { groupBy } from '../../util/collections';
import type { Task } from '../../util/task';
import { Selection } from '../selection';
import { newFiles, rewritten } from './supposed-files';

export interface Simulation extends WinningCommit {
  title: string;
  notes: string[];
  /** The table's files that may match the operation's predicate. */
  matched: DataFile[];
}

export type SimulationSettings = Pick<Scenario, 'isolation' | 'deletionVectors'>;
type RowKind = Exclude<SimulatedOperation['kind'], 'schema' | 'restore' | 'commit'>;

export function requireVersionOf({ kind, version }: SimulatedOperation): string {
  if (version !== undefined) return version;
  const wanted = kind === 'restore' ? 'the version to go back to' : 'its version';
  throw invalidInput(
    `The ${simulatedNames[kind].toLowerCase()} needs ${wanted}.`,
    'Take one from the history.',
  );
}

/** Simulates what operations would read and write, using one version's real files. */
export class Simulator {
  readonly #files = new Map<string, Promise<DataFile[]>>();

  constructor(
    private readonly table: Table,
    readonly base: Snapshot,
    private readonly task: Task,
  ) {}

  async simulate(operation: SimulatedOperation, settings: SimulationSettings): Promise<Simulation> {
    const { table, base, task } = this;
    const { kind } = operation;
    const noun = table.traits.versionNoun;
    if (kind === 'commit') {
      const past = await table.conflictChecker.past(requireVersionOf(operation), task);
      const title = `${past.label.operation} (${noun} ${past.label.id})`;
      const { isolation = past.readWriteSet.isolation } = settings;
      const notes = past.notes.map((note) => `${title}: ${note}`);
      return {
        ...past,
        readWriteSet: { ...past.readWriteSet, isolation },
        title,
        notes,
        matched: [],
      };
    }
    const defaults = table.conflictChecker.settings(base, kind);
    const { isolation = defaults.isolation, deletionVectors = defaults.deletionVectors } = settings;
    const supposed = (title: string, known: Partial<ReadWriteSet>, matched: DataFile[] = []) => {
      const change = readWriteSet({ category: kind, isolation, ...known });
      const isIdle =
        change.adds.length +
          change.removes.length +
          change.marks.length +
          change.definition.length ===
        0;
      return {
        title,
        label: {
          id: title,
          version: null,
          operation: title,
          category: kind,
          writer: null,
          timestamp: null,
        },
        // Engines skip a commit that has no actions, so it can neither win nor lose.
        readWriteSet: isIdle ? readWriteSet({ category: kind, isolation }) : change,
        notes: isIdle ? [`${title} would change no file, so it would commit nothing.`] : [],
        matched,
      };
    };
    if (kind === 'schema')
      return supposed(simulatedNames.schema, { definition: [{ aspect: 'schema', names: [] }] });
    if (kind === 'restore') {
      const target = await table.snapshot(requireVersionOf(operation), task);
      return supposed(`Restore to ${noun} ${target.version ?? ''}`, await this.#restore(target));
    }
    const where = operation.where?.trim() ?? '';
    const title = simulatedNames[kind] + (where && ` where ${where}`);
    const selection = new Selection(base, where || undefined);
    const matched = await this.#remembered(where, () => collectFiles(selection.files(task)));
    const known = await this.#rows(kind, selection, where || null, matched, deletionVectors);
    return supposed(title, known, matched);
  }

  async #restore(target: Snapshot): Promise<Partial<ReadWriteSet>> {
    const { table, base, task } = this;
    // Where a restore always includes the schema, engines commit it even if it is unchanged.
    const names = definitionChanges(base.schema, target.schema).flatMap((change) => change.names);
    return {
      reads: { kind: 'pinned' },
      ...fileMoves(await table.changedFiles(base, target, task)),
      definition: table.traits.optionalSchemaRestore ? [] : [{ aspect: 'schema', names }],
    };
  }

  async #rows(
    kind: RowKind,
    { predicate }: Selection,
    text: string | null,
    matched: DataFile[],
    marksRows: boolean,
  ): Promise<Partial<ReadWriteSet>> {
    const { base, task } = this;
    if (kind === 'compaction') {
      const files = groupBy(matched, partitionOf)
        .filter((group) => group.length > 1 || group.some(({ deletes }) => deletes.length > 0))
        .flat();
      const adds = files.length > 0 ? newFiles(base, files, undefined) : [];
      return { reads: { kind: 'files', files }, removes: files, adds, changesData: false };
    }
    // New rows go to whichever partitions the predicate allows, whatever is in them now.
    const inserted = async () => {
      const all = await this.#remembered('', () => collectFiles(base.files(task)));
      const near = all.filter(
        (file) => !predicate || mayMatch(predicate, (column) => file.partitionRange(column)),
      );
      return newFiles(base, near, predicate);
    };
    if (kind === 'append') return { adds: await inserted() };

    const dropsFiles = kind === 'delete' || kind === 'overwrite';
    const isWhole = (file: DataFile) =>
      dropsFiles && (!predicate || mustMatch(predicate, (column) => file.partitionRange(column)));
    const partial = matched.filter((file) => !isWhole(file));
    const updated = dropsFiles || matched.length === 0 ? [] : newFiles(base, matched, predicate);
    const fresh = kind === 'overwrite' || kind === 'merge' ? await inserted() : updated;
    return {
      reads: { kind: 'rows', predicate: text, files: matched },
      removes: marksRows ? matched.filter(isWhole) : matched,
      marks: marksRows ? partial : [],
      adds: marksRows ? fresh : [...rewritten(partial), ...(kind === 'update' ? [] : fresh)],
    };
  }

  #remembered(where: string, load: () => Promise<DataFile[]>): Promise<DataFile[]> {
    const files = this.#files.get(where) ?? load();
    this.#files.set(where, files);
    return files;
  }
}
