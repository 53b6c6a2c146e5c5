import { orElse } from '../../../contract/errors';
import { numberText, type JsonObject } from '../../codecs/json';
import type { Fix, Problem } from '../../model/doctor';
import { baseName } from '../../storage/locations';
import { mapBounded } from '../../util/concurrency';
import { readMetadataFile, type LoadedTable } from '../catalogs';
import { numberAt, textAt } from '../catalogs/metadata/fields';
import { unreachableAs } from '../damage';
import { damageIn, METADATA_INVARIANTS } from '../invariants';
import { inferred, objectsAt, withEach, type MetadataInvariant } from '../invariants/invariant';
import { ITEM_IDS } from '../invariants/members';
import { STATISTICS_LISTS, statisticsExist } from '../invariants/statistics';
import { notInFuture } from '../invariants/times';
import { Locations } from '../metadata/locations';
import { soundFileBefore } from '../reading';
import { problemOf } from './problems';
import type { RepairOverlay } from './repair-overlay';

/** What the invariants find in a metadata file that is whole. */
export interface MetadataMends {
  problems: Problem[];
  /** With the damage mended, as far as it can be. */
  json: JsonObject;
  /** The fixes that change the file's content. `stage` writes it. */
  fixes: Set<Fix>;
  /** `json`, and the advice among these fixes. Null if none of them changes the content. */
  after(accepted: Fix[]): JsonObject | null;
}

async function lostStatistics(overlay: RepairOverlay, table: LoadedTable) {
  const locations = new Locations(table, { recordedLocation: table.location, properties: {} });
  const entries = STATISTICS_LISTS.flatMap((list) => objectsAt(table.metadata, list));
  const lost = await mapBounded(entries, async (entry) => {
    const path = textAt(entry, 'statistics-path');
    if (path === undefined) return [];
    const isSound = await overlay.real.storage
      .stat(locations.resolve(path))
      .then((file) => file?.size === numberAt(entry, 'file-size-in-bytes'), unreachableAs(true))
      .catch(orElse(true, 'storage-failed', 'invalid-input'));
    return isSound ? [] : [path];
  });
  return new Set(lost.flat());
}

/** Each way of taking one of the members that never change from an earlier file. */
function restorations(json: JsonObject, earlier: JsonObject): JsonObject[] {
  const lists = Object.entries(ITEM_IDS).map(([list, key]) => {
    const originals = new Map(objectsAt(earlier, list).map((one) => [numberText(one[key]), one]));
    return withEach(json, list, (item) => originals.get(numberText(item[key])) ?? item);
  });
  return [...lists, { ...json, 'table-uuid': earlier['table-uuid'] }];
}

/** The file before, if this one's log names it, and so it is of the same table. */
async function predecessor({ real }: RepairOverlay, { metadata, metadataLocation }: LoadedTable) {
  const earlier = await soundFileBefore(real.storage, metadataLocation).catch(unreachableAs(null));
  const isLogged = objectsAt(metadata, 'metadata-log').some(
    (entry) =>
      baseName(textAt(entry, 'metadata-file') ?? '') === baseName(earlier?.metadataLocation ?? '/'),
  );
  return isLogged ? earlier : null;
}

function unchanged(problems: Problem[], json: JsonObject): MetadataMends {
  return { problems, json, fixes: new Set(), after: () => null };
}

async function fromBackup(
  overlay: RepairOverlay,
  table: LoadedTable,
): Promise<MetadataMends | null> {
  const { metadata, metadataLocation: location } = table;
  const read = () => readMetadataFile(overlay.services.storage, location);
  const isGenuine = async () => {
    const copy = await read().catch(orElse(null, 'broken-table'));
    const isSame = (key: string) => copy?.[key] === metadata[key];
    return (
      copy !== null &&
      isSame('location') &&
      ['table-uuid', 'last-updated-ms'].some(isSame) &&
      damageIn(copy).size === 0
    );
  };
  const fix = await overlay.recover(location, isGenuine);
  if (!fix) return null;
  const problems = [...damageIn(metadata)].map(([invariant, violation]) => ({
    ...problemOf(invariant, violation, location),
    fix,
    essential: true,
    hint: undefined,
  }));
  return unchanged(problems, await read());
}

/** Runs the invariants of the metadata file. Each sees it with the damage before it mended. */
export async function mendMetadata(
  overlay: RepairOverlay,
  table: LoadedTable,
): Promise<MetadataMends> {
  const { real } = overlay;
  const location = table.metadataLocation;
  const isDamaged = damageIn(table.metadata).size > 0;
  const recovered = isDamaged && (await fromBackup(overlay, table));
  if (recovered) return recovered;
  const earlier = isDamaged ? await predecessor(overlay, table) : null;
  const file = await real.storage.stat(location).catch(unreachableAs(null));
  const invariants = [
    ...(file ? [notInFuture(Math.floor(Math.max(file.modified, real.now())))] : []),
    ...METADATA_INVARIANTS,
    statisticsExist(await lostStatistics(overlay, table)),
  ];

  let json = table.metadata;
  const problems: Problem[] = [];
  const advice = new Map<Fix, MetadataInvariant>();
  for (const invariant of invariants) {
    const violation = invariant.check(json);
    if (!violation) continue;
    const restored =
      earlier && !violation.isAdvice
        ? restorations(json, earlier.metadata).find((one) => !invariant.check(one))
        : undefined;
    const repair = restored
      ? inferred(
          `Take that part from ${baseName(earlier?.metadataLocation ?? '')}, since it never changes.`,
          restored,
        )
      : violation.repair;
    const problem = problemOf(invariant, { ...violation, repair }, location);
    problems.push(problem);
    if (problem.fix && violation.isAdvice) advice.set(problem.fix, invariant);
    else if (repair) json = repair.mended;
  }
  const fixes = new Set(problems.flatMap(({ fix }) => fix ?? []));
  const withAdvice = (some: JsonObject, fix: Fix) =>
    advice.get(fix)?.check(some)?.repair?.mended ?? some;
  return {
    problems,
    json,
    fixes,
    after: (accepted) =>
      accepted.some((fix) => fixes.has(fix)) ? accepted.reduce(withAdvice, json) : null,
  };
}
