import type { Check } from '../../../contract/doctor';
import type { ErrorData } from '../../../contract/errors';
import { listed, plural } from '../../../contract/text';
import type { JsonObject } from '../../codecs/json';
import type { Problem, Remedy } from '../../model/doctor';
import { warning } from '../../model/evolution';
import { checkOf, skippedCheck } from '../../model/findings';
import { baseName, parentOf } from '../../storage/locations';
import { readMetadataFile, type LoadedTable, type TablePointer } from '../catalogs';
import { ownedByCatalog } from '../catalogs/folder/current-file';
import { absentAs } from '../catalogs/folder/metadata-folder';
import { encodeMetadata } from '../catalogs/metadata/file';
import { placeTable } from '../catalogs/metadata/placement';
import { readTable, soundFileBefore } from '../reading';
import { TableState } from '../state';
import { damagedAs, damageOf, writing, type Bench } from './bench';
import {
  checkCatalogPointer,
  checkHint,
  keeperOf,
  type Keeper,
  type PointerFinding,
} from './pointers';
import { damage, FROM_BACKUP, withoutPath } from './problems';
import { blankTable } from './rebuild/blank-table';
import { survivingMembers } from './rebuild/json-prefix';
import { rebuildMetadata } from './rebuild/metadata-file';

export interface MetadataReport {
  /** As the table stands, or its last good state. */
  found: TableState | null;
  /** With the remedies applied. Null if nothing can stand in for the current file. */
  mended: TableState | null;
  keeper: Keeper;
  problems: Problem[];
  checks: Check[];
}

const FILE_CHECK = ['metadata-file', 'The current metadata file is whole'] as const;
const POINTER_CHECK = ['pointer', 'The catalog or version hint names the newest metadata'] as const;

class MetadataCheck {
  constructor(
    private readonly bench: Bench,
    private readonly keeper: Keeper,
  ) {}

  async load(location: string): Promise<TableState> {
    const { services } = this.bench;
    const placed = await placeTable(location, await readMetadataFile(services.storage, location));
    const unknown =
      this.keeper.kind === 'unknown' ? ownedByCatalog(location, baseName(location)) : null;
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
    const { bench } = this;
    const bytes = await bench.real.storage.read(location).catch(absentAs(null));
    const isJson = !(await damageOf(() => readMetadataFile(bench.real.storage, location)));
    const isGenuine = async () =>
      (await this.load(location)).tableId === (earlier ?? (await this.load(location))).tableId;
    const remedy =
      (served &&
        this.#rewriting(location, served, {
          grade: 'lossless',
          summary: 'Write the file again from the copy that the catalog serves.',
        })) ??
      (await bench.recover(location, isGenuine)) ??
      (await this.#rebuild(location, earlier, bytes && !isJson ? survivingMembers(bytes) : {}));
    const mended = remedy && (await this.load(location)).metadata.current;
    const before = earlier
      ? `The newest sound file before it is ${baseName(earlier.metadata.file)}.`
      : 'No earlier metadata file can be read.';
    const head = (mended ?? earlier?.metadata.current)?.id;
    return damage({
      code: !bytes ? 'metadata-missing' : isJson ? 'metadata-invalid' : 'metadata-torn',
      title: `The current metadata file is ${!bytes ? 'missing' : isJson ? 'invalid' : bytes.length === 0 ? 'empty' : 'torn'}`,
      location,
      evidence: [withoutPath(fault), ...(served ? [] : [before])],
      versions: head === undefined ? null : { from: head, to: head },
      remedy,
      ...(remedy?.grade !== 'lossless' && {
        hint: remedy
          ? FROM_BACKUP
          : `${FROM_BACKUP} If the table has moved, open its new folder and relocate it.`,
      }),
    });
  }

  async #rebuild(
    location: string,
    known: TableState | null,
    remains: JsonObject,
  ): Promise<Remedy | null> {
    const { bench } = this;
    const earlier = known ?? (await blankTable(bench, location));
    if (!earlier) return null;
    const rebuilt = await rebuildMetadata(earlier, remains, bench.inquiry.task).catch(
      damagedAs(null),
    );
    if (!rebuilt) return null;
    const { json, adopted, losses, risks } = rebuilt;
    const content = known ? json : { ...json, 'metadata-log': [] };
    if (
      await damageOf(() => new TableState(bench.services, { ...earlier.loaded, metadata: content }))
    )
      return null;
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

  /** Under its own name, so that no catalog has to be told. */
  #rewriting(location: string, json: JsonObject, remedy: Remedy): Remedy {
    const bytes = encodeMetadata(json, location);
    this.bench.presume(location, bytes);
    return { ...remedy, steps: writing([[location, bytes]]) };
  }
}

function pointerCheck(keeper: Keeper, finding: PointerFinding | null, location: string): Check {
  if (keeper.kind === 'unknown')
    return skippedCheck(...POINTER_CHECK, 'The table was opened without its catalog.');
  return checkOf(
    ...POINTER_CHECK,
    `Compared with the files in ${baseName(parentOf(location))}/.`,
    finding ? [finding.problem] : [],
  );
}

/** Finds the current metadata file, and checks it and whatever points at it. */
export async function checkMetadata(bench: Bench, pointer: TablePointer): Promise<MetadataReport> {
  const onBench = (loaded?: LoadedTable | null) =>
    loaded ? new TableState(bench.services, loaded) : null;
  const reading = await readTable(bench.real, pointer, bench.inquiry.task);
  const found = onBench(reading.state?.loaded);
  const keeper = await keeperOf(pointer, found?.loaded.needsCatalog ?? false);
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
      mended: null,
      keeper,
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
    keeper.kind === 'hint'
      ? await checkHint(bench, keeper.folder, named)
      : keeper.kind === 'unknown'
        ? null
        : await checkCatalogPointer(bench, pointer, keeper, current);
  const location = finding?.leadsTo ?? named;
  const check = new MetadataCheck(bench, keeper);
  const isAsFound = location === named && !reading.damage;
  const fault =
    isAsFound && keeper.kind !== 'server' ? null : await damageOf(() => check.load(location));
  const earlier =
    fault &&
    (location === named && found
      ? found
      : onBench(await soundFileBefore(bench.real.storage, location)));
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
    mended: isAsFound ? found : problem && !problem.remedy ? null : await check.load(location),
    keeper,
    problems: [...(finding ? [finding.problem] : []), ...own],
    checks: [
      checkOf(...FILE_CHECK, baseName(location), own),
      pointerCheck(keeper, finding, location),
    ],
  };
}
