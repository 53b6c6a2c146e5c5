import type { Check } from '../../../contract/doctor';
import type { LakewrightError } from '../../../contract/errors';
import { warning } from '../../../contract/plans';
import { plural } from '../../../contract/text';
import type { Problem, Fix } from '../../model/doctor';
import { checkOf, skippedCheck } from '../../model/findings';
import { relativeTo } from '../../storage/locations';
import { mapBounded } from '../../util/concurrency';
import { readContainer } from '../avro/container';
import { liveFileCount, liveRowCount, type ManifestFile } from '../manifests/layout';
import { entriesOf, manifestsOf } from '../manifests/snapshot-manifests';
import { summaryNumber, type SnapshotRecord } from '../metadata/table-metadata';
import type { TableState } from '../state';
import { rebuiltManifest, withoutManifest, type RepairedHead } from './manifest-fixes';
import { damage, FROM_BACKUP, withoutPath } from './problems';
import { ReadableManifests } from './readable-manifests';
import { rebuildList } from './rebuild/manifest-list';
import { damageOf, writing, type RepairOverlay } from './repair-overlay';

const LIST_CHECK = ['manifest-list', 'The current manifest list is whole'] as const;
const MANIFEST_CHECK = ['manifests', 'Every current manifest is whole'] as const;

function recorded(source: string, files: number | null, rows: number | null): string[] {
  if (files === null || rows === null) return [];
  return [`${source} records ${plural(rows, 'row')} in ${plural(files, 'file')}.`];
}

export function skippedManifestChecks(reason: string): Check[] {
  return [skippedCheck(...LIST_CHECK, reason), skippedCheck(...MANIFEST_CHECK, reason)];
}

/** Checks the current manifest list and manifests, and applies each best fix to the overlay. */
export class ManifestCheck {
  readonly #ofList: Problem[] = [];
  readonly #ofManifests: Problem[] = [];
  #read: Promise<ReadableManifests> | undefined;

  constructor(
    private readonly overlay: RepairOverlay,
    private readonly state: TableState,
    private readonly current: SnapshotRecord,
  ) {}

  async run(): Promise<{ head: RepairedHead | null; problems: Problem[]; checks: Check[] }> {
    const record = await this.#checkList();
    const head = record && (await this.#checkManifests(record));
    const checks = [
      checkOf(
        ...LIST_CHECK,
        `Compared with the totals of snapshot ${this.current.id}.`,
        this.#ofList,
      ),
      head
        ? checkOf(
            ...MANIFEST_CHECK,
            `${plural(head.manifests.length, 'manifest')} decoded.`,
            this.#ofManifests,
          )
        : skippedCheck(...MANIFEST_CHECK, 'The manifest list cannot be read.'),
    ];
    return { head, problems: [...this.#ofList, ...this.#ofManifests], checks };
  }

  /** Read once, however many manifests are lost. */
  #survivors(): Promise<ReadableManifests> {
    return (this.#read ??= ReadableManifests.read(this.state, this.overlay.examineOptions.task));
  }

  async #problem(
    kind: 'manifest' | 'manifest-list',
    location: string,
    fault: LakewrightError,
    details: Partial<Problem>,
  ): Promise<Problem> {
    const how = (await this.overlay.isMissing(location)) ? 'missing' : 'torn';
    return damage({
      code: `${kind}-${how}`,
      title: `${kind === 'manifest' ? 'A manifest' : 'The current manifest list'} is ${how}`,
      location,
      versions: { from: this.current.id, to: this.current.id },
      ...(details.fix?.grade !== 'lossless' && { hint: FROM_BACKUP }),
      ...details,
      evidence: [withoutPath(fault.data), ...(details.evidence ?? [])],
    });
  }

  /** The snapshot to go on with: the current one, or an ancestor that stands in for it. */
  async #checkList(): Promise<SnapshotRecord | null> {
    const { overlay, state, current } = this;
    const read = () => manifestsOf(state, current);
    const fault = await damageOf(read);
    if (!fault) return current;
    const location = fault.data.path ?? state.metadata.file;
    const isList = typeof current.manifests === 'string';
    const isGenuine = async (bytes: Uint8Array) =>
      !(await damageOf(read)) &&
      ((await readContainer(bytes)).properties.get('snapshot-id') ?? current.id) === current.id;
    const inPlace =
      (await overlay.recover(location, isGenuine)) ??
      (isList ? await this.#rebuiltList(location) : null);
    const fallback = inPlace ? null : await this.#rollback(location);
    const rows = summaryNumber(current, 'total-records');
    const evidence = recorded(
      `Snapshot ${current.id}`,
      summaryNumber(current, 'total-data-files'),
      rows,
    );
    if (!inPlace)
      evidence.push('The manifests that survive do not add up to the snapshot’s totals.');
    const fix = inPlace ?? fallback?.fix ?? null;
    this.#ofList.push(
      await this.#problem(isList ? 'manifest-list' : 'manifest', location, fault, {
        evidence,
        rows,
        fix,
      }),
    );
    this.#read = undefined;
    return inPlace ? current : (fallback?.record ?? null);
  }

  async #rebuiltList(location: string): Promise<Fix | null> {
    const rebuilt = await rebuildList(await this.#survivors(), this.current);
    if (!rebuilt) return null;
    const { bytes, adopted } = rebuilt;
    this.overlay.put(location, bytes);
    return {
      grade: 'inferred',
      summary: `Rebuild the list from ${plural(adopted.length, 'manifest')} that add up to the snapshot's totals.`,
      adopted,
      steps: writing([[location, bytes]]),
    };
  }

  async #rollback(location: string): Promise<{ record: SnapshotRecord; fix: Fix } | null> {
    const { lists } = await this.#survivors();
    const line = [...this.state.metadata.ancestry(this.current)];
    const record = line.find((snapshot) => lists.has(snapshot));
    if (!record) return null;
    const undone = line.slice(0, line.indexOf(record));
    const loads = undone.filter(({ summary }) => summary.operation !== 'replace');
    const added = loads.reduce((rows, one) => rows + (summaryNumber(one, 'added-records') ?? 0), 0);
    const removes = undone.some(
      ({ summary }) => !['append', 'replace'].includes(summary.operation ?? ''),
    );
    const isCounted = undone.every((one) => summaryNumber(one, 'total-records') !== null);
    const path = relativeTo(this.state.loaded.location, location);
    const fix: Fix = {
      grade: 'lossy',
      summary: `Roll back ${plural(undone.length, 'commit')}, to snapshot ${record.id}.`,
      losses: [{ path, rows: isCounted ? added : null, partition: '', ranges: [] }],
      risks: removes
        ? [
            warning(
              'rows-return',
              'Rows that those commits deleted or updated come back as they were.',
            ),
          ]
        : [],
    };
    return { record, fix };
  }

  async #checkManifests(record: SnapshotRecord): Promise<RepairedHead> {
    const { state, overlay } = this;
    const { task } = overlay.examineOptions;
    const head: RepairedHead = {
      record,
      manifests: await manifestsOf(state, record),
      isReduced: false,
    };
    const all = head.manifests;
    const faults = await mapBounded(all, (manifest, index) => {
      task.signal.throwIfAborted();
      task.report({ label: 'Reading manifests', fraction: index / all.length });
      return damageOf(() => this.#decode(manifest));
    });
    const lost = all.flatMap((manifest, index) =>
      faults[index] ? [{ manifest, fault: faults[index] }] : [],
    );
    // Oldest first, since a later manifest may have carried its files over.
    for (const { manifest, fault } of lost.reverse()) {
      const location = state.locations.resolve(manifest.manifest_path);
      const isGenuine = async (bytes: Uint8Array) =>
        bytes.length === manifest.manifest_length &&
        !(await damageOf(() => this.#decode(manifest)));
      const fix =
        (await overlay.recover(location, isGenuine)) ??
        (await rebuiltManifest(overlay, await this.#survivors(), head, manifest)) ??
        withoutManifest(state, head, manifest);
      (await this.#read)?.noteRepaired(location, head.manifests);
      const author = String(manifest.added_snapshot_id);
      const versions = {
        from: state.metadata.snapshots.has(author) ? author : record.id,
        to: this.current.id,
      };
      const details = {
        evidence: recorded('For it, the list', liveFileCount(manifest), liveRowCount(manifest)),
        rows: liveRowCount(manifest),
        versions,
        fix,
      };
      this.#ofManifests.push(await this.#problem('manifest', location, fault, details));
    }
    return head;
  }

  async #decode(manifest: ManifestFile): Promise<void> {
    const entries = await entriesOf(this.state, manifest);
    if (this.overlay.examineOptions.deep) for (const entry of entries) entry.details();
  }
}
