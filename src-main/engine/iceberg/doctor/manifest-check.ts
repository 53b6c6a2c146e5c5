import type { Check, Loss } from '../../../contract/doctor';
import type { LakewrightError } from '../../../contract/errors';
import type { Risk } from '../../../contract/plans';
import { plural } from '../../../contract/text';
import { mapBounded } from '../../model/concurrency';
import type { Problem, Remedy } from '../../model/doctor';
import { checkOf, skippedCheck } from '../../model/findings';
import { baseName, join, parentOf, relativeTo } from '../../storage/locations';
import { padContainer, readContainer } from '../avro/container';
import { holdsDeletes, liveFileCount, type ManifestFile } from '../manifests/layout';
import { entriesOf, manifestsOf } from '../manifests/snapshot-manifests';
import { encodeManifest, encodeManifestList } from '../manifests/write';
import { summaryNumber, type SnapshotRecord } from '../metadata/table-metadata';
import type { TableState } from '../state';
import { fromBytes } from '../values';
import { damageOf, writing, type Bench } from './bench';
import { damage, FROM_BACKUP, withoutPath } from './problems';
import { rebuildManifest } from './rebuild/manifest';
import { rebuildList } from './rebuild/manifest-list';
import { authorOf, liveRowCount } from './row-ids';
import { Survivors } from './survivors';
import { withCounts } from './totals';

/** What the main branch holds once the remedies are applied. */
export interface Head {
  record: SnapshotRecord;
  manifests: ManifestFile[];
  /** Whether some of the snapshot's manifests are left out, which takes a new snapshot. */
  isReduced: boolean;
}

const LIST_CHECK = ['manifest-list', 'The current manifest list is whole'] as const;
const MANIFEST_CHECK = ['manifests', 'Every current manifest is whole'] as const;

const warning = (code: string, message: string): Risk => ({ code, severity: 'warning', message });

function recorded(source: string, files: number | null, rows: number | null): string[] {
  if (files === null || rows === null) return [];
  return [`${source} records ${plural(rows, 'row')} in ${plural(files, 'file')}.`];
}

export function skippedManifestChecks(reason: string): Check[] {
  return [skippedCheck(...LIST_CHECK, reason), skippedCheck(...MANIFEST_CHECK, reason)];
}

/** Checks the current snapshot's list and manifests, and presumes the best remedy for each fault. */
export class ManifestCheck {
  readonly #ofList: Problem[] = [];
  readonly #ofManifests: Problem[] = [];
  #read: Promise<Survivors> | undefined;

  constructor(
    private readonly bench: Bench,
    private readonly state: TableState,
    private readonly current: SnapshotRecord,
  ) {}

  async run(): Promise<{ head: Head | null; problems: Problem[]; checks: Check[] }> {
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
  #survivors(): Promise<Survivors> {
    return (this.#read ??= Survivors.read(this.state, this.bench.inquiry.task));
  }

  async #problem(
    kind: 'manifest' | 'manifest-list',
    location: string,
    fault: LakewrightError,
    details: Partial<Problem>,
  ): Promise<Problem> {
    const how = (await this.bench.isMissing(location)) ? 'missing' : 'torn';
    return damage({
      code: `${kind}-${how}`,
      title: `${kind === 'manifest' ? 'A manifest' : 'The current manifest list'} is ${how}`,
      location,
      versions: { from: this.current.id, to: this.current.id },
      ...(details.remedy?.grade !== 'lossless' && { hint: FROM_BACKUP }),
      ...details,
      evidence: [withoutPath(fault.data), ...(details.evidence ?? [])],
    });
  }

  /** The snapshot to go on with: the current one, or an ancestor that stands in for it. */
  async #checkList(): Promise<SnapshotRecord | null> {
    const { bench, state, current } = this;
    const read = () => manifestsOf(state, current);
    const fault = await damageOf(read);
    if (!fault) return current;
    const location = fault.data.path ?? state.metadata.file;
    const isList = typeof current.manifests === 'string';
    const isGenuine = async (bytes: Uint8Array) =>
      !(await damageOf(read)) &&
      ((await readContainer(bytes)).properties.get('snapshot-id') ?? current.id) === current.id;
    const inPlace =
      (await bench.recover(location, isGenuine)) ??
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
    const remedy = inPlace ?? fallback?.remedy ?? null;
    this.#ofList.push(
      await this.#problem(isList ? 'manifest-list' : 'manifest', location, fault, {
        evidence,
        rows,
        remedy,
      }),
    );
    this.#read = undefined;
    return inPlace ? current : (fallback?.record ?? null);
  }

  async #rebuiltList(location: string): Promise<Remedy | null> {
    const rebuilt = await rebuildList(await this.#survivors(), this.current);
    if (!rebuilt) return null;
    const { bytes, adopted } = rebuilt;
    this.bench.presume(location, bytes);
    return {
      grade: 'inferred',
      summary: `Rebuild the list from ${plural(adopted.length, 'manifest')} that add up to the snapshot's totals.`,
      adopted,
      steps: writing([[location, bytes]]),
    };
  }

  async #rollback(location: string): Promise<{ record: SnapshotRecord; remedy: Remedy } | null> {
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
    const remedy: Remedy = {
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
    return { record, remedy };
  }

  async #checkManifests(record: SnapshotRecord): Promise<Head> {
    const { state, bench } = this;
    const { task } = bench.inquiry;
    const head: Head = { record, manifests: await manifestsOf(state, record), isReduced: false };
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
      const remedy =
        (await bench.recover(location, isGenuine)) ??
        (await this.#rebuiltManifest(head, manifest, location)) ??
        this.#withoutManifest(head, manifest, location);
      (await this.#read)?.noteMended(location, head.manifests);
      const author = String(manifest.added_snapshot_id);
      const versions = {
        from: state.metadata.snapshots.has(author) ? author : record.id,
        to: this.current.id,
      };
      const details = {
        evidence: recorded('For it, the list', liveFileCount(manifest), liveRowCount(manifest)),
        rows: liveRowCount(manifest),
        versions,
        remedy,
      };
      this.#ofManifests.push(await this.#problem('manifest', location, fault, details));
    }
    return head;
  }

  async #decode(manifest: ManifestFile): Promise<void> {
    const entries = await entriesOf(this.state, manifest);
    if (this.bench.inquiry.deep) for (const entry of entries) entry.details();
  }

  /** Java trusts the length in a list, so a manifest of the old length mends every snapshot that has it. */
  async #rebuiltManifest(head: Head, lost: ManifestFile, location: string): Promise<Remedy | null> {
    const { state, bench } = this;
    const rebuilt = await rebuildManifest(await this.#survivors(), head, lost);
    if (!rebuilt) return null;
    const { entries, adopted, isExact } = rebuilt;
    const owner = authorOf(state, head.record);
    const author = {
      ...owner,
      snapshotId: lost.added_snapshot_id ?? owner.snapshotId,
      sequenceNumber: lost.sequence_number ?? 0,
    };
    const schema = state.metadata.schemaOf(head.record) ?? state.metadata.currentSchema;
    const { bytes } = encodeManifest(
      lost.manifest_path,
      entries,
      { schema, spec: state.specOf(lost) },
      author,
    );
    const padded = padContainer(bytes, lost.manifest_length);
    const files = new Map([[location, padded ?? bytes]]);
    if (!padded) {
      if (typeof head.record.manifests !== 'string') return null;
      const twin = join(parentOf(location), `rebuilt-${baseName(location)}`);
      const row = {
        ...lost,
        manifest_path: state.locations.record(twin),
        manifest_length: bytes.length,
      };
      head.manifests = head.manifests.map((manifest) => (manifest === lost ? row : manifest));
      const listed = (await manifestsOf(state, head.record)).map((one) =>
        one.manifest_path === lost.manifest_path ? row : one,
      );
      files.clear();
      files
        .set(twin, bytes)
        .set(
          state.locations.resolve(head.record.manifests),
          encodeManifestList(await withCounts(state, listed, head.record.id), owner),
        );
    }
    for (const [at, content] of files) bench.presume(at, content);
    const message =
      'Adopted files get no column statistics, so queries cannot skip them until they are compacted.';
    return {
      grade: isExact ? 'lossless' : 'inferred',
      summary: `Rebuild the manifest from ${plural(entries.length, 'file')} that ${isExact ? 'earlier manifests list' : 'add up to its recorded counts'}.`,
      adopted: isExact ? [] : adopted,
      risks: entries.some(({ file }) => !file.value_counts)
        ? [{ code: 'no-statistics', severity: 'note', message }]
        : [],
      steps: writing(files),
    };
  }

  /** Leaving out a manifest of deletes would bring back rows that nothing can name, so it is not offered. */
  #withoutManifest(head: Head, lost: ManifestFile, location: string): Remedy | null {
    if (holdsDeletes(lost)) return null;
    head.manifests = head.manifests.filter((manifest) => manifest !== lost);
    head.isReduced = true;
    const ranges = this.state
      .specOf(lost)
      .fields.flatMap(({ name, transform }, index): Loss['ranges'] => {
        const { lower_bound: lower, upper_bound: upper } = lost.partitions?.[index] ?? {};
        const [min, max] = [lower, upper].map((bound) =>
          bound && transform ? fromBytes(transform.resultType, bound) : undefined,
        );
        if (!transform || min === undefined || max === undefined) return [];
        return [{ column: name, min: transform.format(min), max: transform.format(max) }];
      });
    const rows = liveRowCount(lost);
    return {
      grade: 'lossy',
      summary: `Give up the manifest's ${rows === null ? 'rows' : plural(rows, 'row')}: no single choice of surviving files matches it.`,
      losses: [
        { path: relativeTo(this.state.loaded.location, location), rows, partition: '', ranges },
      ],
    };
  }
}
