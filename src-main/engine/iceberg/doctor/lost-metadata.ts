import { warning, type Risk } from '../../../contract/plans';
import { listed, plural } from '../../../contract/text';
import type { JsonObject } from '../../codecs/json';
import type { Fix, Problem } from '../../model/doctor';
import { baseName, relativeTo } from '../../storage/locations';
import { numberAt, without } from '../catalogs/metadata/fields';
import { catalogVersion, encodeMetadata, hadoopVersion } from '../catalogs/metadata/file';
import { currentSnapshotId } from '../catalogs/metadata/state';
import { addedRows } from '../manifests/snapshot-manifests';
import type { TableState } from '../state';
import { ReadableManifests } from './readable-manifests';
import { describeHistories, timelineOf } from './rebuild/choice';
import { commitWindow } from './rebuild/file-times';
import { fittingHistories, tracesOf, type Candidate, type Line } from './rebuild/histories';
import { blankTable, hasNewLayout, withLayoutsOf } from './rebuild/layout';
import { ownManifests } from './rebuild/lost-snapshots';
import { merged, metadataOf } from './rebuild/metadata-file';
import { damageOf, writing, type RepairOverlay } from './repair-overlay';

export interface LostFile {
  location: string;
  /** The members that can still be read. */
  remains: JsonObject;
  /** Set if nothing names the file, so that it may never have existed. */
  isPresumed: boolean;
}

const versionOf = (location: string) =>
  catalogVersion(baseName(location)) ?? hadoopVersion(baseName(location));

function risksOf(
  { line, published, mayReturnRows }: Candidate,
  passedOver: string[],
  remains: JsonObject,
): Risk[] {
  const risks: Risk[] = [];
  if (!('properties' in remains && 'refs' in remains)) {
    const message =
      'If the lost file changed properties, tags or branches, or a schema that no manifest shows, make that change again.';
    risks.push(warning('settings-unknown', message));
  }
  if (!published && !('current-snapshot-id' in remains)) {
    const message =
      line.length > 0
        ? 'If the lost file changed only settings, and the adopted snapshot is of a job that crashed, the files would look the same. Check that the adopted rows belong in the table.'
        : 'No new snapshot is adopted. If the lost file rolled the table back, or its manifests are gone too, the rows that it removed come back and those that it added stay out.';
    risks.push(warning('commit-inferred', message));
  }
  if (mayReturnRows)
    risks.push(
      warning(
        'rows-return',
        'Rows that the lost commit deleted or updated come back as they were.',
      ),
    );
  if (passedOver.length > 0) {
    const names = passedOver.slice(0, 3).map(baseName).join(', ');
    const message = `It passes over ${plural(passedOver.length, 'other manifest list')} that no snapshot has, such as ${names}.`;
    risks.push(warning('rival-lists', message));
  }
  return risks;
}

function adoptionsOf(root: string, line: Line): Fix['adopted'] {
  return line.map((snapshot) => {
    const { id, parentId, location, rebuilt } = snapshot;
    const place = `snapshot ${id}${parentId === null ? '' : `, the child of ${parentId}`}`;
    return {
      path: relativeTo(root, location),
      rows: addedRows(ownManifests(snapshot)),
      reason: rebuilt
        ? `This list is lost too. It is rebuilt from the manifests of ${place}.`
        : `No surviving metadata has this manifest list, whose header makes it ${place}.`,
    };
  });
}

/**
 * Rebuilds a metadata file under its own name, so that no catalog needs updating, and puts it in
 * the overlay. Where several histories fit, there is no fix until one is chosen.
 */
export async function rebuildMetadata(
  overlay: RepairOverlay,
  known: TableState | null,
  { location, remains: found, isPresumed }: LostFile,
): Promise<Pick<Problem, 'fix' | 'choice'>> {
  const { task, choose } = overlay.examineOptions;
  const earlier = known ?? (await blankTable(overlay, location));
  if (!earlier) return { fix: null };
  const base = merged(earlier, found);
  const remains = base === earlier ? without(found, 'snapshots', 'metadata-log') : found;
  const modified = (await overlay.real.storage.stat(location))?.modified;
  const window = await commitWindow(earlier, {
    modified,
    recorded: numberAt(remains, 'last-updated-ms'),
  });
  const survivors = await ReadableManifests.read(base, task);
  const traces = await tracesOf(survivors, window, currentSnapshotId(remains)?.toString());
  const first = known ? versionOf(known.metadata.file) : -1;
  const before = earlier.metadata.json;
  const candidates = await fittingHistories(
    {
      survivors,
      remains,
      window,
      commits: Math.max(1, (versionOf(location) ?? 0) - (first ?? Infinity)) - Number(isPresumed),
      changesLayout: hasNewLayout(before, base.metadata.json),
      showsLayout: async (line) => hasNewLayout(before, await withLayoutsOf(earlier, line)),
    },
    traces,
  );

  const histories = describeHistories(earlier, candidates);
  // Bringing deleted rows back is never done unasked.
  const isOpen = candidates.length > 1 || candidates.some(({ mayReturnRows }) => mayReturnRows);
  const choice = isOpen && {
    choice: {
      timeline: timelineOf(earlier, window, { location, modified }, candidates, traces),
      histories,
    },
  };
  const index = isOpen ? histories.findIndex(({ name }) => choose.includes(name)) : 0;
  const [chosen, grade] = [candidates[index], histories[index]?.grade];
  if (!chosen || !grade) return { fix: null, ...choice };

  const json = await metadataOf(earlier, base, chosen, remains);
  const content = known ? json : { ...json, 'metadata-log': [] };
  if (await damageOf(() => earlier.withJson(content))) return { fix: null };
  const { line, losses } = chosen;
  const files = new Map(
    line.flatMap(({ location: at, rebuilt }) => (rebuilt ? [[at, rebuilt]] : [])),
  );
  files.set(location, encodeMetadata(content, location));
  for (const [at, bytes] of files) overlay.put(at, bytes);

  const sources = [
    ...(known ? [baseName(known.metadata.file)] : []),
    ...(Object.keys(remains).length > 0 ? ['what remains of it'] : []),
    ...(line.length > 0
      ? [`the manifests of ${plural(line.length, 'snapshot')} that no metadata has`]
      : []),
  ];
  const passedOver = (await survivors.unlistedLists())
    .filter(
      ({ id, sequenceNumber }) =>
        sequenceNumber > base.metadata.lastSequenceNumber && !line.some((one) => one.id === id),
    )
    .map((list) => list.location);
  const anew = warning(
    'identity-lost',
    'With no metadata file left, the table gets a new UUID, and loses its properties, tags and branches.',
  );
  const fix: Fix = {
    grade,
    summary: `Rebuild the metadata file from ${listed(sources)}.`,
    adopted: adoptionsOf(earlier.loaded.location, line),
    losses,
    risks: [...(known ? [] : [anew]), ...risksOf(chosen, passedOver, remains)],
    steps: writing(files),
  };
  return { fix, ...choice };
}
