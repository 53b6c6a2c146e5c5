import type { Check } from '../../../contract/doctor';
import { orElse, type ErrorData } from '../../../contract/errors';
import { warning } from '../../../contract/plans';
import { listed, plural } from '../../../contract/text';
import type { JsonObject } from '../../codecs/json';
import type { Problem, Fix } from '../../model/doctor';
import { checkOf, skippedCheck } from '../../model/findings';
import { baseName, parentOf } from '../../storage/locations';
import { readMetadataFile, type LoadedTable, type TablePointer } from '../catalogs';
import { ownedByCatalog } from '../catalogs/folder/current-file';
import { encodeMetadata } from '../catalogs/metadata/file';
import { placeTable } from '../catalogs/metadata/placement';
import { readTable, soundFileBefore } from '../reading';
import { TableState } from '../state';
import {
  checkCatalogPointer,
  checkHint,
  pointerStoreOf,
  type PointerStore,
  type PointerFinding,
} from './pointers';
import { damage, FROM_BACKUP, withoutPath } from './problems';
import { survivingMembers } from './rebuild/json-prefix';
import { blankTable, rebuildMetadata } from './rebuild/metadata-file';
import { damageOf, writing, type RepairOverlay } from './repair-overlay';

export interface MetadataReport {
  /** As the table stands, or its last good state. */
  found: TableState | null;
  /** With the fixes applied. Null if nothing can stand in for the current file. */
  repaired: TableState | null;
  pointerStore: PointerStore;
  problems: Problem[];
  checks: Check[];
}

const FILE_CHECK = ['metadata-file', 'The current metadata file is whole'] as const;
const POINTER_CHECK = ['pointer', 'The catalog or version hint names the newest metadata'] as const;

class MetadataCheck {
  constructor(
    private readonly overlay: RepairOverlay,
    private readonly pointerStore: PointerStore,
  ) {}

  async load(location: string): Promise<TableState> {
    const { services } = this.overlay;
    const placed = await placeTable(location, await readMetadataFile(services.storage, location));
    const unknown =
      this.pointerStore.kind === 'unknown' ? ownedByCatalog(location, baseName(location)) : null;
    return new TableState(services, {
      ...placed,
      readOnly: placed.readOnly ?? unknown?.readOnly ?? null,
    });
  }

  /** `served` is the file's content as a REST catalog still gives it. */
  async problemOf(
    location: string,
    fault: ErrorData,
    earlier: TableState | null,
    served?: JsonObject,
  ): Promise<Problem> {
    const { overlay } = this;
    const bytes = await overlay.real.storage.read(location).catch(orElse(null, 'not-found'));
    const isJson = !(await damageOf(() => readMetadataFile(overlay.real.storage, location)));
    const isGenuine = async () =>
      (await this.load(location)).tableId === (earlier ?? (await this.load(location))).tableId;
    const fix =
      (served &&
        this.#rewriting(location, served, {
          grade: 'lossless',
          summary: 'Write the file again from the copy that the catalog serves.',
        })) ??
      (await overlay.recover(location, isGenuine)) ??
      (await this.#rebuild(location, earlier, bytes && !isJson ? survivingMembers(bytes) : {}));
    const repaired = fix && (await this.load(location)).metadata.current;
    const before = earlier
      ? `The newest sound file before it is ${baseName(earlier.metadata.file)}.`
      : 'No earlier metadata file can be read.';
    const head = (repaired ?? earlier?.metadata.current)?.id;
    return damage({
      code: !bytes ? 'metadata-missing' : isJson ? 'metadata-invalid' : 'metadata-torn',
      title: `The current metadata file is ${!bytes ? 'missing' : isJson ? 'invalid' : bytes.length === 0 ? 'empty' : 'torn'}`,
      location,
      evidence: [withoutPath(fault), ...(served ? [] : [before])],
      versions: head === undefined ? null : { from: head, to: head },
      fix,
      ...(fix?.grade !== 'lossless' && {
        hint: fix
          ? FROM_BACKUP
          : `${FROM_BACKUP} If the table has moved, open its new folder and relocate it.`,
      }),
    });
  }

  async #rebuild(
    location: string,
    known: TableState | null,
    remains: JsonObject,
  ): Promise<Fix | null> {
    const { overlay } = this;
    const earlier = known ?? (await blankTable(overlay, location));
    if (!earlier) return null;
    const rebuilt = await rebuildMetadata(earlier, remains, overlay.examineOptions.task).catch(
      orElse(null, 'broken-table'),
    );
    if (!rebuilt) return null;
    const { json, adopted, losses, risks } = rebuilt;
    const content = known ? json : { ...json, 'metadata-log': [] };
    if (await damageOf(() => earlier.withJson(content))) return null;
    const sources = [
      ...(known ? [baseName(known.metadata.file)] : []),
      ...(Object.keys(remains).length > 0 ? ['what remains of it'] : []),
      ...(adopted.length > 0
        ? [`${plural(adopted.length, 'manifest list')} that no snapshot has`]
        : []),
    ];
    const summary = `Rebuild the metadata file from ${listed(sources)}.`;
    const message =
      'With no metadata file left, the table gets a new UUID, and loses its properties, tags and branches.';
    const anew = known ? [] : [warning('identity-lost', message)];
    return this.#rewriting(location, content, {
      grade: losses.length > 0 ? 'lossy' : 'inferred',
      summary,
      adopted,
      losses,
      risks: [...anew, ...risks],
    });
  }

  /** The file is rewritten under its own name, so that no catalog needs updating. */
  #rewriting(location: string, json: JsonObject, fix: Fix): Fix {
    const bytes = encodeMetadata(json, location);
    this.overlay.put(location, bytes);
    return { ...fix, steps: writing([[location, bytes]]) };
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
        hint,
      }),
    ];
    return {
      found,
      repaired: null,
      pointerStore,
      problems,
      checks: [checkOf(...POINTER_CHECK, message, problems)],
    };
  }

  const current = {
    location: named,
    uuid: found?.metadata.uuid ?? null,
    isLost: reading.damage !== null,
  };
  const finding =
    pointerStore.kind === 'hint'
      ? await checkHint(overlay, pointerStore.folder, named)
      : pointerStore.kind === 'unknown'
        ? null
        : await checkCatalogPointer(overlay, pointer, pointerStore, current);
  const location = finding?.leadsTo ?? named;
  const check = new MetadataCheck(overlay, pointerStore);
  const isAsFound = location === named && !reading.damage;
  const fault =
    isAsFound && pointerStore.kind !== 'server' ? null : await damageOf(() => check.load(location));
  const earlier =
    fault &&
    (location === named && found
      ? found
      : onOverlay(await soundFileBefore(overlay.real.storage, location)));
  const problem =
    fault &&
    (await check.problemOf(
      location,
      fault.data,
      earlier,
      isAsFound ? found?.metadata.json : undefined,
    ));
  const own = problem ? [problem] : [];
  return {
    found,
    repaired: isAsFound ? found : problem && !problem.fix ? null : await check.load(location),
    pointerStore,
    problems: [...(finding ? [finding.problem] : []), ...own],
    checks: [
      checkOf(...FILE_CHECK, baseName(location), own),
      pointerCheck(pointerStore, finding, location),
    ],
  };
}
