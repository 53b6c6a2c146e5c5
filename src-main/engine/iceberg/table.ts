import { hasCode, type LakewrightError } from '../../contract/errors';
import type { HistoryPage, RawActions } from '../../contract/history';
import type { FormatTraits, TableAddress, TableStatus } from '../../contract/tables';
import type { Change, StagedChange } from '../model/change';
import type { Task } from '../model/context';
import type { FileChanges } from '../model/data-file';
import type { Page, Snapshot, Table } from '../model/table';
import { parentOf } from '../storage/locations';
import type { TablePointer } from './catalogs/catalog';
import { stage } from './changes/stage';
import { History } from './history/history';
import { rawActions } from './history/raw-actions';
import { requireManifestsPresent } from './manifests/snapshot-manifests';
import { asIceberg, IcebergSnapshot } from './snapshot';
import { stateOf, type Services, type TableState } from './state';
import { select } from './time-travel';

const TRAITS: FormatTraits = {
  title: 'Apache Iceberg',
  versionNoun: 'snapshot',
  refs: true,
  optionalSchemaRestore: true,
};

/** The current state or, where its metadata file is damaged, the last good one. */
type Reading =
  { state: TableState; damage: null } | { state: TableState | null; damage: LakewrightError };

async function read(services: Services, pointer: TablePointer, task: Task): Promise<Reading> {
  try {
    return { state: stateOf(services, await pointer.load(task)), damage: null };
  } catch (damage) {
    if (!hasCode(damage, 'broken-table')) throw damage;
    const earlier = await pointer.loadLastGood(task);
    const isEarlier = earlier && earlier.metadataLocation !== damage.data.path;
    return { state: isEarlier ? stateOf(services, earlier) : null, damage };
  }
}

/** Looking for every manifest is too much for each poll, so a sound state is checked once. */
const soundStates = new WeakSet<TableState>();

/** The newest snapshot of the main branch whose manifests are there. */
async function newestSound(state: TableState): Promise<Pick<TableStatus, 'version' | 'damage'>> {
  let damage: TableStatus['damage'] = null;
  for (const snapshot of state.metadata.ancestry(state.metadata.current)) {
    try {
      if (!soundStates.has(state)) await requireManifestsPresent(state, snapshot);
      if (!damage) soundStates.add(state);
      return { version: snapshot.id, damage };
    } catch (error) {
      // Manifests that are encrypted or out of reach are not damaged.
      if (hasCode(error, 'unsupported', 'outside-roots')) return { version: snapshot.id, damage };
      if (!hasCode(error, 'broken-table')) throw error;
      damage ??= error.data;
    }
  }
  return { version: null, damage };
}

export class IcebergTable implements Table {
  readonly format = 'iceberg';
  readonly traits = TRAITS;
  readonly address: TableAddress;
  readonly name: string;

  private constructor(
    private readonly services: Services,
    private readonly pointer: TablePointer,
    readonly location: string,
  ) {
    this.address = pointer.address;
    this.name = pointer.name;
  }

  static async open(services: Services, pointer: TablePointer, task: Task): Promise<IcebergTable> {
    const { state } = await read(services, pointer, task);
    const location =
      state?.loaded.location ?? parentOf(parentOf(await pointer.currentLocation(task)));
    return new IcebergTable(services, pointer, location);
  }

  async status(task: Task): Promise<TableStatus> {
    const { state, damage } = await read(this.services, this.pointer, task);
    const newest = state ? await newestSound(state) : { version: null, damage: null };
    const fault = damage?.data ?? newest.damage;
    const token = [state?.token, fault?.message].filter(Boolean).join(':');
    return { token, version: newest.version, damage: fault };
  }

  async snapshot(at: string | undefined, task: Task): Promise<IcebergSnapshot> {
    const { state, damage } = await read(this.services, this.pointer, task);
    if (!damage) return IcebergSnapshot.load(state, select(state.metadata, at));
    // The lost metadata may have moved any ref, but a snapshot id means the same in every file.
    const record = at === undefined ? undefined : state?.metadata.snapshots.get(at);
    if (!state || !record) throw damage;
    return IcebergSnapshot.load(state, { record, branch: null });
  }

  async history(page: { cursor?: string; limit: number }, task: Task): Promise<HistoryPage> {
    return (await this.#history(task)).page(page, task);
  }

  async rawActions(commit: string, page: Page, task: Task): Promise<RawActions> {
    return rawActions(await this.#history(task), commit, page, task);
  }

  changedFiles(from: Snapshot, to: Snapshot, task: Task): Promise<FileChanges> {
    return asIceberg(from).changesTo(asIceberg(to), task);
  }

  stage(base: Snapshot, change: Change, task: Task): Promise<StagedChange> {
    return stage(this.pointer, asIceberg(base), change, task);
  }

  async #history(task: Task): Promise<History> {
    const { state, damage } = await read(this.services, this.pointer, task);
    if (!damage) return new History(state);
    if (!state) throw damage;
    return new History(state, damage.data);
  }
}
