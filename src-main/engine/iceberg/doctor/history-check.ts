import type { Check } from '../../../contract/doctor';
import { hasCode } from '../../../contract/errors';
import { plural } from '../../../contract/text';
import type { Problem } from '../../model/doctor';
import { checkOf, skippedCheck } from '../../model/findings';
import type { OldFile } from '../../scan/old-files';
import { isInside } from '../../storage/locations';
import { mapBounded } from '../../util/concurrency';
import { readMetadataFile } from '../catalogs';
import { listAt, textAt } from '../catalogs/metadata/fields';
import { effect, EVERY } from '../invariants/invariant';
import { STATISTICS_LISTS } from '../invariants/statistics';
import type { TableState } from '../state';
import { advice } from './problems';
import { ReadableManifests, type Gap } from './readable-manifests';
import { beforeRelocation } from './relocate/names';
import { damageOf, type RepairOverlay } from './repair-overlay';

export const HISTORY_CHECK = ['history', 'Older snapshots and metadata files can be read'] as const;

/** Past this many, lost files share one finding. */
const SEPARATE_FINDINGS = 5;
const EVIDENCE_LINES = 10;

function grouped<T>(items: T[]): T[][] {
  return items.length > SEPARATE_FINDINGS ? [items] : items.map((item) => [item]);
}

function lostSnapshots({ metadata }: TableState, gaps: Gap[]): Problem {
  const lost = new Set(gaps.flatMap(({ snapshots }) => snapshots));
  const ids = [...metadata.snapshots.values()].filter((one) => lost.has(one)).map(({ id }) => id);
  const refs = [...metadata.refs].filter(([, ref]) => ids.includes(ref['snapshot-id']));
  return advice({
    code: 'history-lost',
    title: `${plural(ids.length, 'older snapshot')} cannot be read`,
    location: gaps[0]?.location ?? metadata.file,
    evidence: [
      ...gaps.slice(0, EVIDENCE_LINES).map(({ message }) => message),
      ...refs.map(([name, { type }]) => `The ${type} ${name} is at one of them.`),
    ],
    affects: effect(EVERY, 'Cannot read those snapshots.'),
    versions: { from: ids[0] ?? '', to: ids.at(-1) ?? '' },
    hint: 'The current rows are not affected. Copy the file back from a backup, or expire those snapshots.',
  });
}

/** Checks earlier metadata files. There can be a hundred, so only a deep check parses them all. */
async function earlierFiles(
  overlay: RepairOverlay,
  { metadata, locations, loaded }: TableState,
): Promise<Problem[]> {
  const { storage } = overlay.services;
  const files = metadata.metadataLog
    .map(({ path }) => locations.resolve(path))
    .filter((file) => isInside(loaded.location, file));
  const faults = await mapBounded(
    files,
    async (location) => {
      const entry = await storage.stat(location);
      if (entry && entry.kind !== 'file')
        return [{ location, message: `${location} is a folder.` }];
      const size = entry?.size ?? 0;
      const isPlain = !overlay.examineOptions.deep && size > 0 && !/\.gz\b/.test(location);
      const tail = isPlain
        ? await storage.read(location, { offset: Math.max(0, size - 64), length: 64 })
        : undefined;
      const looksWhole = /(?:\]|\d|")\s*\}\s*$/.test(new TextDecoder().decode(tail));
      const fault = looksWhole ? null : await damageOf(() => readMetadataFile(storage, location));
      return fault ? [{ location, message: fault.message }] : [];
    },
    8,
  );
  return grouped(faults.flat()).map((group) =>
    advice({
      code: 'history-lost',
      title: `${plural(group.length, 'earlier metadata file')} cannot be read`,
      location: group[0]?.location ?? metadata.file,
      evidence: group.slice(0, EVIDENCE_LINES).map(({ message }) => message),
      affects: effect(['Lakewright'], 'Shows less of the history.'),
      hint: 'No snapshot needs them. They tell when schemas and properties changed.',
    }),
  );
}

interface HistoryReport {
  problems: Problem[];
  check: Check;
  /** Null if a manifest cannot be read. */
  referenced: Set<string> | null;
  /** What any retained snapshot needs. Gathered only in a deep run. */
  needed?: OldFile[];
}

/** `reported` are files that other findings name. Inaccessible old files only skip this check. */
export function checkHistory(
  overlay: RepairOverlay,
  state: TableState,
  reported: Set<string>,
): Promise<HistoryReport> {
  return readHistory(overlay, state, reported).catch((error: unknown) => {
    if (!hasCode(error, 'access-denied', 'outside-roots', 'unsupported')) throw error;
    return { problems: [], check: skippedCheck(...HISTORY_CHECK, error.message), referenced: null };
  });
}

async function readHistory(
  overlay: RepairOverlay,
  state: TableState,
  reported: Set<string>,
): Promise<HistoryReport> {
  const survivors = await ReadableManifests.read(state, overlay.examineOptions.task);
  const referenced = new Set(
    STATISTICS_LISTS.flatMap((list) => listAt(state.metadata.json, list)).map((entry) =>
      state.locations.resolve(textAt(entry, 'statistics-path') ?? ''),
    ),
  );
  const needed = new Map<string, OldFile>();
  await survivors.visitListed(({ entries }) => {
    for (const { file, isLive, snapshotId } of entries) {
      const location = state.locations.resolve(file.file_path);
      // Metadata from before a relocation still names the delete file that it rewrote.
      referenced.add(location).add(beforeRelocation(location));
      const size = { exactly: file.file_size_in_bytes };
      if (isLive && overlay.examineOptions.deep)
        needed.set(location, { location, size, version: snapshotId?.toString() ?? null });
    }
  });
  const gaps = [...survivors.gaps.values()]
    .filter(({ location }) => !reported.has(location))
    .sort((a, b) => a.location.localeCompare(b.location));
  const problems = [
    ...grouped(gaps).map((group) => lostSnapshots(state, group)),
    ...(await earlierFiles(overlay, state)),
  ];
  const detail = `${plural(state.metadata.snapshots.size, 'snapshot')} and ${plural(survivors.listed.size, 'manifest')} read.`;
  const check: Check = {
    ...checkOf(...HISTORY_CHECK, detail, problems),
    ...(problems.length > 0 && { outcome: 'failed' }),
  };
  return {
    problems,
    check,
    referenced: survivors.gaps.size > 0 ? null : referenced,
    needed: [...needed.values()],
  };
}
