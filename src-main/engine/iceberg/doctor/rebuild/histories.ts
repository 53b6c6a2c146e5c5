import type { Loss } from '../../../../contract/doctor';
import { orElse } from '../../../../contract/errors';
import type { JsonObject } from '../../../codecs/json';
import { highest, numberAt } from '../../catalogs/metadata/fields';
import { currentSnapshotId } from '../../catalogs/metadata/state';
import { manifestsOf } from '../../manifests/snapshot-manifests';
import { MAIN } from '../../metadata/table-metadata';
import { commitUuid, type ReadableManifests } from '../readable-manifests';
import type { CommitWindow } from './file-times';
import {
  chainTo,
  lostSnapshots,
  nextRowIdOf,
  removesFiles,
  replacesTable,
  type LostSnapshot,
} from './lost-snapshots';
import { publications, type Publication } from './publications';
import {
  completedOn,
  lossesOf,
  mayRemoveFiles,
  strandedSnapshots,
  strayFiles,
  type Parent,
  type Stranded,
  type Stray,
} from './stranded';

/**
 * Which snapshots the lost metadata files committed. A job that crashed leaves the same files as
 * one that committed, so this lists every line of snapshots that the evidence allows. It takes a
 * lost commit to have made a snapshot, unless something shows a change of another kind.
 */

/** Snapshots that follow one another, oldest first. Empty if the lost commits made none. */
export type Line = LostSnapshot[];

export interface Candidate {
  line: Line;
  /** Null for a snapshot that was staged for an audit, and is on no branch. */
  branch: string | null;
  /** A snapshot of the last sound metadata that the lost commit made current. */
  published?: Publication;
  losses: Loss[];
  /** Set if a commit that cannot be rebuilt may have removed rows, which would come back. */
  mayReturnRows: boolean;
}

export interface Evidence {
  /** Of the last sound metadata, with whatever of the torn file can be read. */
  survivors: ReadableManifests;
  remains: JsonObject;
  window: CommitWindow;
  /** How many commits are known to be lost. */
  commits: number;
  /** Whether the torn file shows a new schema or spec, and whether the line's manifests do. */
  changesLayout: boolean;
  showsLayout: (line: Line) => Promise<boolean>;
}

export interface Traces {
  lost: LostSnapshot[];
  stranded: Stranded[];
}

/** The second half of an overwrite follows the first within this long. */
const SAME_JOB_MS = 60_000;
/** Each stranded snapshot doubles the lines. */
const MOST_COMPLETED = 4;

const tipOf = (line: Line) => line.at(-1);

export async function tracesOf(
  survivors: ReadableManifests,
  window: CommitWindow,
  head?: string,
): Promise<Traces> {
  const all = await lostSnapshots(survivors);
  const named = all.find(({ id }) => id === head);
  // What the torn file states outweighs any time.
  const certain = new Set(named ? chainTo(named, all) : []);
  const lost = all.filter((one) => certain.has(one) || window.admits(one.modified));
  return { lost, stranded: await strandedSnapshots(survivors, window) };
}

class HistorySearch {
  readonly #head: string | undefined;
  readonly #heads: Map<string, string>;

  constructor(
    private readonly evidence: Evidence,
    private readonly traces: Traces,
    private readonly strays: Stray[],
  ) {
    this.#head = currentSnapshotId(evidence.remains)?.toString();
    const { refs } = evidence.survivors.state.metadata;
    this.#heads = new Map(
      [...refs].flatMap(([name, ref]) =>
        ref.type === 'branch' ? [[name, ref['snapshot-id']]] : [],
      ),
    );
  }

  async run(): Promise<Candidate[]> {
    const all = await this.#lines();
    const lines = await this.#fitting(all);
    const candidates: Candidate[] = [];
    for (const line of lines.length > 0 ? lines : [[]]) {
      const outcome = await this.#outcomeOf(line, all);
      for (const branch of this.#branchesOf(line)) candidates.push({ line, branch, ...outcome });
    }
    if (this.#head === undefined && candidates.some(({ line }) => line.length === 0))
      for (const published of publications(this.evidence.survivors.state.metadata))
        candidates.push({ line: [], branch: MAIN, published, losses: [], mayReturnRows: false });
    return candidates;
  }

  /** Every line that starts from a branch. */
  async #lines(): Promise<Line[]> {
    const { survivors, window } = this.evidence;
    const { metadata } = survivors.state;
    const { lost, stranded } = this.traces;
    const heads = new Set(this.#heads.values());
    const isAttached = ([root]: Line) => {
      // In version 1, only its time tells such a list from that of an expired first snapshot.
      if (root && replacesTable(metadata, root))
        return metadata.formatVersion > 1 || window.isDated;
      if (!root?.parentId) return !metadata.current;
      // A list is whole by itself, so it stands even where its parent's list is lost too.
      const followsLost =
        !metadata.snapshots.has(root.parentId) &&
        root.sequenceNumber > metadata.lastSequenceNumber + 1;
      return heads.has(root.parentId) || metadata.snapshots.size === 0 || followsLost;
    };
    let lines = lost
      .map((tip) => chainTo(tip, lost))
      .filter((line) => isAttached(line) || tipOf(line)?.id === this.#head);
    for (const one of stranded.slice(-MOST_COMPLETED)) lines = await this.#withStranded(lines, one);
    return lines;
  }

  async #withStranded(lines: Line[], stranded: Stranded): Promise<Line[]> {
    const { survivors, window } = this.evidence;
    const isWhole = !this.strays.some(
      ({ location }) => stranded.uuid && commitUuid(location) === stranded.uuid,
    );
    if (!isWhole || !(window.isDated || stranded.id === this.#head)) return lines;
    const earlier = lines.filter(
      (line) => !window.isDated || (tipOf(line)?.modified ?? 0) <= stranded.modified,
    );
    const longer: Line[] = [];
    for (const line of [[], ...earlier]) {
      const parent = await this.#parentAt(line);
      const snapshot = parent && (await completedOn(survivors, stranded, parent));
      if (snapshot) longer.push([...line, snapshot]);
    }
    // A job writes its list right after its manifests, so manifests alone are a sign of loss and
    // not of a crash. Straight after a removal, they are the second half of an overwrite.
    const latest = highest(
      earlier.map((line) => tipOf(line)?.modified),
      0,
    );
    const isSecondHalf = (line: Line) => {
      const first = line.at(-2);
      return (
        first?.modified === latest &&
        removesFiles(first) &&
        stranded.modified - latest <= SAME_JOB_MS
      );
    };
    const whole = longer.filter(isSecondHalf);
    if (whole.length === 0) return [...lines, ...longer];
    return [...lines.filter((line) => !whole.some((one) => one.at(-2) === tipOf(line))), ...whole];
  }

  async #parentAt(line: Line): Promise<Parent | null> {
    const tip = tipOf(line);
    if (tip) return { ...tip, nextRowId: nextRowIdOf(tip) };
    const { state } = this.evidence.survivors;
    const { current, lastSequenceNumber: sequenceNumber } = state.metadata;
    const manifests = await manifestsOf(state, current).catch(orElse(null, 'broken-table'));
    return (
      manifests && { id: current?.id ?? null, manifests, sequenceNumber, nextRowId: undefined }
    );
  }

  async #fitting(all: Line[]): Promise<Line[]> {
    const { survivors, remains, window, commits, changesLayout, showsLayout } = this.evidence;
    const { metadata } = survivors.state;
    const lastNumber = numberAt(remains, 'last-sequence-number');
    let lines = all.filter(
      (line) => (tipOf(line)?.sequenceNumber ?? 0) <= (lastNumber ?? Infinity),
    );
    const named = lines.filter((line) => tipOf(line)?.id === this.#head);
    if (named.length > 0 || 'snapshots' in remains) return this.#likeliest(named, commits);
    if (this.#head !== undefined && metadata.snapshots.has(this.#head)) {
      // The main branch got no new snapshot, though another branch may have.
      lines = lines.filter(
        (line) =>
          this.#branchesOf(line).length > 0 &&
          (line[0]?.parentId !== this.#head || lastNumber !== undefined),
      );
    }
    if (lines.length === 0) return [];

    const times = [...this.traces.lost, ...this.traces.stranded].map(({ modified }) => modified);
    const latest = highest(times, 0);
    const last = lines.filter((line) => tipOf(line)?.modified === latest);
    const isShown = (await Promise.all(lines.map(showsLayout))).includes(true);
    // The torn file names a snapshot that is gone, so a line is at most a part of its commit.
    const isHeadLost = this.#head !== undefined && !metadata.snapshots.has(this.#head);
    const isOtherChange = isHeadLost || (changesLayout && !isShown) || window.isLongBefore(latest);
    // A list that was written just before the lost file is that commit's own. Its ancestors were
    // not committed by then, unless by an earlier lost file, so they are the table's too.
    if (last.length > 0 && window.isJustBefore(latest) && !isOtherChange)
      return this.#likeliest(
        last.filter(
          (line) =>
            !last.some((other) => other.slice(0, -1).some(({ id }) => id === tipOf(line)?.id)),
        ),
        commits,
      );
    const made = commits - Number(isOtherChange || isShown);
    const likeliest = this.#likeliest(lines, made);
    // Every row is not given up on the word of one list.
    const mayReplace = likeliest.some(([root]) => root && replacesTable(metadata, root));
    return [...likeliest, ...(made <= 0 || mayReplace ? [[]] : [])];
  }

  /** The lines with a snapshot for each of this many commits, or else the longest. */
  #likeliest(lines: Line[], commits: number): Line[] {
    const { lastSequenceNumber } = this.evidence.survivors.state.metadata;
    const depth = (line: Line) =>
      Math.max(line.length, (tipOf(line)?.sequenceNumber ?? 0) - lastSequenceNumber);
    const needed = Math.min(commits, highest(lines.map(depth), 0));
    return lines.filter((line) => depth(line) >= needed).sort((a, b) => depth(b) - depth(a));
  }

  #branchesOf(line: Line): Candidate['branch'][] {
    const { snapshots, properties } = this.evidence.survivors.state.metadata;
    if (line.length === 0 || tipOf(line)?.id === this.#head) return [MAIN];
    const hasStayed = this.#head !== undefined && snapshots.has(this.#head);
    const names = [...this.#heads].flatMap(([name, id]) => (id === line[0]?.parentId ? name : []));
    // With write-audit-publish, a commit may add a snapshot and move no branch.
    const mayStage = /^true$/i.test(properties['write.wap.enabled'] ?? '') && line.length === 1;
    const staged = mayStage ? [null] : [];
    if (hasStayed) return [...names.filter((name) => name !== MAIN), ...staged];
    if (this.#head !== undefined) return [MAIN];
    return [...(names.length > 0 ? names : [MAIN]), ...staged];
  }

  /** What is known or likely to be missing after the line. */
  async #outcomeOf(line: Line, all: Line[]): Promise<Pick<Candidate, 'losses' | 'mayReturnRows'>> {
    const { survivors, remains } = this.evidence;
    const tip = tipOf(line);
    const head = this.#head;
    const isStated =
      head !== undefined && (tip?.id === head || survivors.state.metadata.snapshots.has(head));
    if (isStated || 'snapshots' in remains) return { losses: [], mayReturnRows: false };
    const isAfter = ({ modified }: { modified: number }) => modified >= (tip?.modified ?? 0);
    const stranded = this.traces.stranded.filter(
      (one) => isAfter(one) && !all.some((other) => tipOf(other)?.id === one.id),
    );
    // Crashed jobs leave data files too. They count only where a snapshot seems to be missing.
    const isMissing = head !== undefined || stranded.length > 0 || !tip || removesFiles(tip);
    const losses = await lossesOf(
      survivors,
      stranded,
      isMissing ? this.strays.filter(isAfter) : [],
    );
    if (head !== undefined && losses.length === 0)
      losses.push({ path: `snapshot ${head}`, rows: null, partition: '', ranges: [] });
    return { losses, mayReturnRows: stranded.some(mayRemoveFiles) };
  }
}

/** At least one, the longest first. */
export async function fittingHistories(evidence: Evidence, traces: Traces): Promise<Candidate[]> {
  const strays = await strayFiles(evidence.survivors, evidence.window);
  return new HistorySearch(evidence, traces, strays).run();
}
