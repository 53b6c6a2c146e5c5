import type { Check } from '../../../contract/doctor';
import type { LakewrightError } from '../../../contract/errors';
import { plural } from '../../../contract/text';
import type { Problem, Fix } from '../../model/doctor';
import { checkOf, skippedCheck } from '../../model/findings';
import { mapBounded } from '../../util/concurrency';
import { readContainer } from '../avro/container';
import { damaged } from '../damage';
import { effect, EVERY } from '../invariants/invariant';
import { confirmedBySummary } from '../invariants/manifest-rows';
import { holdsDeletes, liveFileCount, liveRowCount, type ManifestFile } from '../manifests/layout';
import { entriesOf, manifestsOf } from '../manifests/snapshot-manifests';
import { summaryNumber, type SnapshotRecord } from '../metadata/table-metadata';
import type { TableState } from '../state';
import { rebuiltManifest, withoutManifest, type RepairedHead } from './manifest-fixes';
import { damage, FROM_BACKUP, withoutPath } from './problems';
import { ReadableManifests } from './readable-manifests';
import { rebuildList } from './rebuild/manifest-list';
import { damageOf, writing, type RepairOverlay } from './repair-overlay';
import { rollback } from './rollback';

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
      affects: effect(EVERY, 'Cannot read the current snapshot.'),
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
    const fallback = inPlace
      ? null
      : rollback(await this.#survivors(), current, location, overlay.examineOptions.choose);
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
        ...(fallback?.choice && { choice: fallback.choice }),
      }),
    );
    this.#read = undefined;
    return inPlace ? current : fix && (fallback?.record ?? null);
  }

  async #rebuiltList(location: string): Promise<Fix | null> {
    const rebuilt = await rebuildList(await this.#survivors(), this.current, location);
    if (!rebuilt) return null;
    const { files, adopted } = rebuilt;
    for (const [at, bytes] of files) this.overlay.put(at, bytes);
    return {
      grade: 'inferred',
      summary: `Rebuild the list from ${plural(adopted.length, 'manifest')} and the snapshot's totals.`,
      adopted,
      steps: writing(files),
    };
  }

  async #checkManifests(record: SnapshotRecord): Promise<RepairedHead> {
    const { state, overlay } = this;
    const { task } = overlay.examineOptions;
    const head: RepairedHead = {
      record,
      manifests: [...(await manifestsOf(state, record))],
      isReduced: false,
      fixes: new Set(),
      unwritten: new Map(),
      malformed: new Set(),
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
    // Oldest first, since a later manifest may have carried its files over. Deletes come last,
    // since they take their partitions from the data files that they name.
    lost
      .reverse()
      .sort((a, b) => Number(holdsDeletes(a.manifest)) - Number(holdsDeletes(b.manifest)));
    for (const { manifest, fault } of lost) {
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
    if (confirmedBySummary(record, all))
      for (const manifest of all.filter((_, index) => !faults[index]))
        await this.#checkCount(head, manifest);
    return head;
  }

  /** A manifest that decodes, and lacks live files, is rebuilt if all of them can be found. */
  async #checkCount(head: RepairedHead, manifest: ManifestFile): Promise<void> {
    const { state, overlay } = this;
    const live = async () =>
      (await entriesOf(state, manifest)).filter(({ isLive }) => isLive).length;
    const [found, expected] = [await live(), liveFileCount(manifest) ?? 0];
    if (found >= expected) return;
    const location = state.locations.resolve(manifest.manifest_path);
    let fix = await overlay.recover(location, async () => (await live()) === expected);
    if (!fix) {
      overlay.put(location, new Uint8Array());
      this.#read = undefined;
      fix = await rebuiltManifest(overlay, await this.#survivors(), head, manifest, {
        whole: true,
      });
    }
    if (!fix) {
      overlay.reset(location);
      return;
    }
    const fault = damaged(
      'manifest',
      location,
      `it has ${found} of its ${plural(expected, 'live file')}`,
    );
    const affects = effect(EVERY, 'Miss rows, or show deleted ones.');
    this.#ofManifests.push(await this.#problem('manifest', location, fault, { fix, affects }));
  }

  async #decode(manifest: ManifestFile): Promise<void> {
    const entries = await entriesOf(this.state, manifest);
    if (this.overlay.examineOptions.deep) for (const entry of entries) entry.details();
  }
}
