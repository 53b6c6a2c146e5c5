import type { Check } from '../../../contract/doctor';
import { orElse, type ErrorData } from '../../../contract/errors';
import type { JsonObject } from '../../codecs/json';
import type { Problem, Fix } from '../../model/doctor';
import { checkOf, skippedCheck } from '../../model/findings';
import { baseName, parentOf } from '../../storage/locations';
import { readMetadataFile, type LoadedTable, type TablePointer } from '../catalogs';
import { ownedByCatalog } from '../catalogs/folder/current-file';
import { encodeMetadata } from '../catalogs/metadata/file';
import { placeTable } from '../catalogs/metadata/placement';
import { METADATA_INVARIANTS } from '../invariants';
import { cannotOpen, EVERY } from '../invariants/invariant';
import { readTable, soundFileBefore } from '../reading';
import { TableState } from '../state';
import { checkCatalogPointer } from './catalog-pointer';
import { rebuildMetadata } from './lost-metadata';
import { mendMetadata, type MetadataMends } from './metadata-mends';
import { checkHint, pointerStoreOf, type PointerStore, type PointerFinding } from './pointers';
import { damage, FROM_BACKUP, withoutPath } from './problems';
import { survivingMembers, wholeObject } from './rebuild/json-prefix';
import { validMembers } from './rebuild/metadata-file';
import { damageOf, writing, type RepairOverlay } from './repair-overlay';

export interface MetadataReport {
  /** As the table stands, or its last good state. */
  found: TableState | null;
  /** With the fixes applied. Null if nothing can stand in for the current file. */
  repaired: TableState | null;
  mends: MetadataMends | null;
  pointerStore: PointerStore;
  problems: Problem[];
  checks: Check[];
}

const FILE_CHECK = ['metadata-file', 'The current metadata file is whole'] as const;
const RULE_CHECK = ['metadata-rules', 'The metadata keeps the rules that engines rely on'] as const;
const POINTER_CHECK = ['pointer', 'The catalog or version hint names the newest metadata'] as const;

class MetadataCheck {
  constructor(
    private readonly overlay: RepairOverlay,
    private readonly pointerStore: PointerStore,
  ) {}

  async read(location: string): Promise<LoadedTable> {
    const { services } = this.overlay;
    const placed = await placeTable(location, await readMetadataFile(services.storage, location));
    const unknown =
      this.pointerStore.kind === 'unknown' ? ownedByCatalog(location, baseName(location)) : null;
    return { ...placed, readOnly: placed.readOnly ?? unknown?.readOnly ?? null };
  }

  /** Throws `broken-table` if the file cannot be loaded, even with its violations mended. */
  async mended(loaded: LoadedTable): Promise<{ state: TableState; mends: MetadataMends }> {
    const mends = await mendMetadata(this.overlay, loaded);
    const state = new TableState(this.overlay.services, { ...loaded, metadata: mends.json });
    return { state, mends };
  }

  /** `served` is the file's content as a REST catalog still gives it. */
  async problemOf(
    { location, isPresumed }: { location: string; isPresumed: boolean },
    fault: ErrorData,
    earlier: TableState | null,
    served?: JsonObject,
  ): Promise<Problem> {
    const { overlay } = this;
    const { storage } = overlay.real;
    const bytes = await storage.read(location).catch(orElse(null, 'not-found'));
    const json = bytes && wholeObject(bytes);
    const load = async () => new TableState(overlay.services, await this.read(location));
    const isGenuine = async () => (await load()).tableId === (earlier ?? (await load())).tableId;
    const copy = served
      ? this.#asServed(location, served)
      : await overlay.recover(location, isGenuine);
    const remains = json
      ? earlier
        ? validMembers(earlier, json)
        : {}
      : survivingMembers(bytes ?? new Uint8Array());
    const { fix, choice } = copy
      ? { fix: copy, choice: undefined }
      : await rebuildMetadata(overlay, earlier, { location, remains, isPresumed }).catch(
          orElse({ fix: null, choice: undefined }, 'broken-table'),
        );
    const repaired = fix && (await load()).metadata.current;
    const before = earlier
      ? `The newest sound file before it is ${baseName(earlier.metadata.file)}.`
      : 'No earlier metadata file can be read.';
    const head = (repaired ?? earlier?.metadata.current)?.id;
    const how = !bytes ? 'missing' : json ? 'invalid' : bytes.length === 0 ? 'empty' : 'torn';
    const said = isPresumed
      ? 'A manifest list builds on the newest metadata file, and no metadata has it.'
      : withoutPath(fault);
    return damage({
      code: !bytes ? 'metadata-missing' : json ? 'metadata-invalid' : 'metadata-torn',
      title: isPresumed
        ? 'A later metadata file may be missing'
        : `The current metadata file is ${how}`,
      location,
      evidence: [said, ...(served ? [] : [before])],
      affects: cannotOpen(EVERY),
      versions: head === undefined ? null : { from: head, to: head },
      fix,
      ...(choice && { choice }),
      ...(fix?.grade !== 'lossless' && {
        hint:
          (fix ?? choice)
            ? FROM_BACKUP
            : `${FROM_BACKUP} If the table has moved, open its new folder and relocate it.`,
      }),
    });
  }

  #asServed(location: string, json: JsonObject): Fix {
    const bytes = encodeMetadata(json, location);
    this.overlay.put(location, bytes);
    return {
      grade: 'lossless',
      summary: 'Write the file again from the copy that the catalog serves.',
      steps: writing([[location, bytes]]),
    };
  }
}

function pointerCheck(
  pointerStore: PointerStore,
  finding: PointerFinding | null,
  location: string,
): Check {
  if (pointerStore.kind === 'unknown')
    return skippedCheck(...POINTER_CHECK, 'The table was opened without its catalog.');
  return checkOf(
    ...POINTER_CHECK,
    `Compared with the files in ${baseName(parentOf(location))}/.`,
    finding ? [finding.problem] : [],
  );
}

/** Finds the current metadata file, and checks it and whatever points at it. */
export async function checkMetadata(
  overlay: RepairOverlay,
  pointer: TablePointer,
): Promise<MetadataReport> {
  const onOverlay = (loaded?: LoadedTable | null) =>
    loaded ? new TableState(overlay.services, loaded) : null;
  const reading = await readTable(overlay.real, pointer, overlay.examineOptions.task);
  const found = onOverlay(reading.state?.loaded);
  const pointerStore = await pointerStoreOf(pointer, found?.loaded.needsCatalog ?? false);
  const named = reading.damage ? reading.damage.data.path : reading.state.metadata.file;
  if (named === undefined) {
    const { message = '', hint } = reading.damage?.data ?? {};
    const location = found?.metadata.file ?? pointer.address.table;
    const problems = [
      damage({
        code: 'catalog-pointer-stale',
        title: 'The catalog names no metadata file',
        location,
        evidence: [message],
        affects: cannotOpen(EVERY),
        hint,
      }),
    ];
    return {
      found,
      repaired: null,
      mends: null,
      pointerStore,
      problems,
      checks: [checkOf(...POINTER_CHECK, message, problems)],
    };
  }

  const current = { location: named, state: found, isLost: reading.damage !== null };
  const finding =
    pointerStore.kind === 'hint'
      ? await checkHint(overlay, pointerStore.folder, named)
      : pointerStore.kind === 'unknown'
        ? null
        : await checkCatalogPointer(overlay, pointer, pointerStore, current);
  const location = finding?.leadsTo ?? named;
  const check = new MetadataCheck(overlay, pointerStore);
  const isAsFound = location === named && !reading.damage;
  const asFound = isAsFound ? found?.loaded : undefined;
  const attempt = async () => check.mended(asFound ?? (await check.read(location)));
  let whole: Awaited<ReturnType<typeof attempt>> | undefined;
  const fault = await damageOf(async () => {
    // A REST catalog can go on serving a file that storage has lost.
    if (pointerStore.kind === 'server') await check.read(location);
    whole = await attempt();
  });
  const own: Problem[] = [];
  if (fault) {
    const earlier =
      location === named && found
        ? found
        : onOverlay(await soundFileBefore(overlay.real.storage, location));
    const lost = { location, isPresumed: finding?.isPresumed ?? false };
    const problem = await check.problemOf(lost, fault.data, earlier, asFound?.metadata);
    own.push(problem);
    if (problem.fix) whole = await attempt();
    else if (finding?.leadsTo)
      Object.assign(finding.problem, {
        fix: null,
        hint: 'The newest metadata must be rebuilt first.',
      });
  }
  const violations = whole?.mends.problems ?? [];
  const ofPointer = finding ? [finding.problem] : [];
  // A pointer is moved to a file only once that file is there.
  const [first, second] = pointerStore.kind === 'row' ? [own, ofPointer] : [ofPointer, own];
  return {
    found,
    repaired: whole?.state ?? null,
    mends: whole?.mends ?? null,
    pointerStore,
    problems: [...first, ...second, ...violations],
    checks: [
      checkOf(...FILE_CHECK, baseName(location), own),
      whole
        ? checkOf(...RULE_CHECK, `${METADATA_INVARIANTS.length} invariants checked.`, violations)
        : skippedCheck(...RULE_CHECK, 'The current metadata cannot be read.'),
      pointerCheck(pointerStore, finding, location),
    ],
  };
}
