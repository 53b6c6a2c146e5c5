import { orElse } from '../../../contract/errors';
import { listed, plural } from '../../../contract/text';
import type { DataFile } from '../../model/data-file';
import { storedDeletes } from '../../model/deletes';
import type { Substitution } from '../../model/doctor';
import { pause } from '../../util/pause';
import type { Task } from '../../util/task';
import { IcebergDataFile } from '../files/data-file';
import type { ManifestEntry } from '../manifests/entry';
import { Content } from '../manifests/layout';
import { collectLiveEntries } from '../manifests/snapshot-manifests';
import type { SnapshotRecord } from '../metadata/table-metadata';
import { IcebergSnapshot } from '../snapshot';
import type { TableState } from '../state';

interface Compaction {
  id: string;
  inputs: IcebergDataFile[];
  outputs: IcebergDataFile[];
  /** The delete files that were live before the compaction, by key. */
  deletes: Map<string, ManifestEntry>;
}

const asEntries = (files: DataFile[]) => files.filter((file) => file instanceof IcebergDataFile);

/**
 * Finds the inputs of compactions whose output is lost. They return under their old sequence
 * numbers, with their old delete files, so that later equality deletes apply to them too.
 */
export class Compactions {
  /** The delete files that must come back with each input. */
  readonly returns = new Map<DataFile, ManifestEntry[]>();
  readonly #read = new Map<SnapshotRecord, Promise<Compaction | null>>();

  constructor(
    private readonly state: TableState,
    private readonly live: IcebergDataFile[],
    private readonly task: Task,
  ) {}

  async substitutes(
    lost: DataFile[],
    isSound: (file: DataFile) => Promise<boolean>,
  ): Promise<Substitution[]> {
    const live = new Map(this.live.map((file) => [file.location, file]));
    const found: Substitution[] = [];
    for (const file of asEntries(lost)) {
      await pause(this.task);
      // Check first, since `trial` copies the whole map and every file of the table may be lost.
      if (!live.has(file.location) || !(await this.#compactionOf(file))) continue;
      const trial = new Map(live);
      const ids = new Set<string>();
      if (!(await this.#expand(file, trial, ids, isSound))) continue;
      const remove = new Set([...live.values()].filter(({ location }) => !trial.has(location)));
      const add = [...trial.values()].filter(({ location }) => !live.has(location));
      for (const { location } of remove) live.delete(location);
      found.push({
        lost: asEntries(lost).filter((one) => remove.has(one)),
        remove: [...remove],
        add,
        summary: `Bring back ${plural(add.length, 'file')} from before the compaction in snapshot ${listed([...ids])}, as copies under new names.`,
      });
    }
    return found;
  }

  /** Replaces the file, and all that was written with it, by its inputs. */
  async #expand(
    file: IcebergDataFile,
    files: Map<string, IcebergDataFile>,
    ids: Set<string>,
    isSound: (file: DataFile) => Promise<boolean>,
  ): Promise<boolean> {
    const compaction = await this.#compactionOf(file);
    const group = compaction && this.#groupOf(compaction, file);
    if (!compaction || !group) return false;
    // A row's position in a compacted file does not tell its position in the inputs.
    const isUntouched = ({ location }: DataFile) =>
      files.get(location)?.deletes.every(({ kind }) => kind === 'equality');
    if (
      !group.outputs.every(isUntouched) ||
      group.inputs.some(({ location }) => files.has(location))
    )
      return false;
    for (const { location } of group.outputs) files.delete(location);
    ids.add(compaction.id);
    // A later compaction may have applied equality deletes and dropped them. The inputs need them.
    const inherited = (this.returns.get(file) ?? []).filter(
      ({ content }) => content === Content.equalityDeletes,
    );
    for (const input of group.inputs) {
      files.set(input.location, input);
      const deletes = storedDeletes([input]).flatMap(({ id }) => compaction.deletes.get(id) ?? []);
      this.returns.set(input, [...deletes, ...inherited]);
    }
    for (const input of group.inputs) {
      if (files.get(input.location) !== input || (await isSound(input))) continue;
      if (!(await this.#expand(input, files, ids, isSound))) return false;
    }
    return true;
  }

  /** Under one spec a compaction keeps rows in their partitions, so only one need be undone. */
  #groupOf(
    { inputs, outputs }: Compaction,
    file: IcebergDataFile,
  ): Pick<Compaction, 'inputs' | 'outputs'> | null {
    const keyOf = ({ entry }: IcebergDataFile) => this.state.partitionKeyOf(entry);
    const isOneSpec = [...inputs, ...outputs].every(
      ({ entry }) => entry.specId === file.entry.specId,
    );
    const within = (files: IcebergDataFile[]) =>
      files.filter((one) => !isOneSpec || keyOf(one) === keyOf(file));
    const group = { inputs: within(inputs), outputs: within(outputs) };
    const rows = (files: IcebergDataFile[]) =>
      files.reduce((total, { records }) => total + (records ?? NaN), 0);
    const [before, after] = [rows(group.inputs), rows(group.outputs)];
    const hadDeletes = group.inputs.some(({ deletes }) => deletes.length > 0);
    const isOutput = group.outputs.some(({ location }) => location === file.location);
    return isOutput && (hadDeletes ? before >= after : before === after) ? group : null;
  }

  #compactionOf({ entry }: IcebergDataFile): Promise<Compaction | null> {
    const record = this.state.metadata.snapshots.get(String(entry.snapshotId));
    if (record?.summary.operation !== 'replace') return Promise.resolve(null);
    const reading =
      this.#read.get(record) ?? this.#readCompaction(record).catch(orElse(null, 'broken-table'));
    this.#read.set(record, reading);
    return reading;
  }

  async #readCompaction(record: SnapshotRecord): Promise<Compaction | null> {
    const { state, task } = this;
    const parent = state.metadata.parentOf(record);
    if (!parent) return null;
    const before = await IcebergSnapshot.load(state, { record: parent, branch: null });
    const { added, removed } = await before.changesTo(
      await IcebergSnapshot.load(state, { record, branch: null }),
      task,
    );
    const onlyIn = (files: DataFile[], others: DataFile[]) => {
      const shared = new Set(others.map(({ location }) => location));
      return asEntries(files).filter(({ location }) => !shared.has(location));
    };
    const deletes = await collectLiveEntries(state, before.deleteManifests, task);
    return {
      id: record.id,
      inputs: onlyIn(removed, added),
      outputs: onlyIn(added, removed),
      deletes: new Map(deletes.map((entry) => [entry.key, entry])),
    };
  }
}
