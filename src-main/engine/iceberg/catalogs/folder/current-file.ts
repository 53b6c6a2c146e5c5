import { orElse, type ErrorData } from '../../../../contract/errors';
import { baseName, parentOf } from '../../../storage/locations';
import type { Storage } from '../../../storage/storage';
import { groupsByKey } from '../../../util/collections';
import { mapBounded } from '../../../util/concurrency';
import { highest, numberAt } from '../metadata/fields';
import {
  brokenMetadata,
  catalogVersion,
  hadoopVersion,
  METADATA_SUFFIXES,
  readMetadataFile,
} from '../metadata/file';
import type { MetadataTarget } from '../metadata/reader';
import { MetadataFolder } from './metadata-folder';

const versionOf = (name: string) => catalogVersion(name) ?? hadoopVersion(name);

export function ownedByCatalog(location: string, choice: string): MetadataTarget {
  const readOnly: ErrorData = {
    code: 'read-only',
    message: `This table belongs to a catalog, and only the catalog knows its current metadata. Shown here is ${choice}.`,
    hint: 'Open the table through its catalog to change it.',
    path: location,
  };
  return { location, readOnly, needsCatalog: true };
}

/**
 * Highest version first. Beside numbered files, one without a number is left out: it is someone's
 * copy, or a commit of Java's that is not yet in place.
 */
export function byVersion(names: string[]): string[] {
  const version = (name: string) => versionOf(name) ?? -1;
  const numbered = names.filter((name) => version(name) >= 0);
  return (numbered.length > 0 ? numbered : names).toSorted((a, b) => version(b) - version(a));
}

/** The metadata files that lie beside this one and are numbered before it, newest first. */
export async function filesBefore(storage: Storage, location: string): Promise<string[]> {
  const limit = versionOf(baseName(location)) ?? 0;
  const folder = new MetadataFolder(storage, parentOf(location));
  const older = (await folder.names()).filter((name) => (versionOf(name) ?? limit) < limit);
  return byVersion(older).map((name) => folder.at(name));
}

/** Of the metadata files with catalog-style names, those that may be the newest. */
function contenders(names: string[]): string[] {
  const groups = groupsByKey(names, catalogVersion);
  const top = highest([...groups.keys()], -1);
  // A table that was dropped and made again counts from 0 among the files of its predecessor.
  const recreated = (groups.get(0)?.length ?? 0) > 1;
  return [...groups].flatMap(([version, group]) =>
    (version ?? top) === top || (recreated && group.length > 1) ? group : [],
  );
}

/** Finds a table's current metadata file from its folder alone. */
export class CurrentFile {
  #compared: { key: string; winner: string } | undefined;

  constructor(
    private readonly storage: Storage,
    private readonly folder: MetadataFolder,
  ) {}

  async find(): Promise<MetadataTarget> {
    const names = await this.folder.names();
    const hint = await this.folder.hint();
    const spellings = METADATA_SUFFIXES.flatMap((suffix) => [hint + suffix, `v${hint}${suffix}`]);
    const hinted = names.find((name) => name === hint || spellings.includes(name));
    if (hinted && hadoopVersion(hinted) === undefined) {
      return ownedByCatalog(this.folder.at(hinted), `${hinted}, which the version hint names`);
    }
    const others = byVersion(names).filter((name) => hadoopVersion(name) === undefined);
    if (others.length === 0) {
      return this.#inHadoopLayout(
        new Set(names.flatMap((name) => hadoopVersion(name) ?? [])),
        hint,
      );
    }
    // Both kinds of name: a Hadoop table that a catalog has since taken over.
    const hadoop = byVersion(names.filter((name) => hadoopVersion(name) !== undefined)).slice(0, 1);
    const newest = await this.#lastUpdated([...contenders(others), ...hadoop]);
    return ownedByCatalog(this.folder.at(newest), `${newest}, the newest in the folder`);
  }

  /** The hint may lag, so versions after it are probed, as Java does. */
  async #inHadoopLayout(listed: Set<number>, hint: string): Promise<MetadataTarget> {
    const top = highest([...listed], 0);
    const hinted = /^\d{1,15}$/.test(hint) ? Number(hint) : undefined;
    const usable = hinted !== undefined && (listed.has(hinted) || hinted > top);
    let version = usable ? hinted : top;
    const isLast = () => this.folder.isAlwaysListed && version === top;
    while (!isLast() && (listed.has(version + 1) || (await this.folder.probe(version + 1))))
      version += 1;
    // A gap counts as a missing file: a commit into it would be hidden by the later versions.
    const due = version < top ? version + 1 : version;
    const name = await this.folder.probe(due);
    if (!name) {
      throw brokenMetadata(this.folder.at(`v${Math.max(due, 1)}.metadata.json`), 'is missing');
    }
    const location = this.folder.at(name);
    // Some warehouses number their exports by the clock.
    const counted = hinted !== undefined || version <= 1 || listed.has(version - 1);
    return counted ? { location } : ownedByCatalog(location, `${name}, the newest in the folder`);
  }

  /** A truncated file is chosen only if none is valid. Otherwise it is a failed commit. */
  async #lastUpdated(names: string[]): Promise<string> {
    const [first = ''] = byVersion(names);
    if (names.length === 1) return first;
    const key = names.toSorted().join('/');
    if (this.#compared?.key === key) return this.#compared.winner;
    const ranked = byVersion(names.toSorted());
    const times = await mapBounded(ranked, (name) => this.#updatedAt(name), 4);
    const newest = ranked[times.indexOf(highest(times, 0))] ?? first;
    const top = ranked.filter((name) => catalogVersion(name) === catalogVersion(first));
    const winner = top.every((name) => times[ranked.indexOf(name)] === undefined) ? first : newest;
    if (!times.includes(undefined)) this.#compared = { key, winner };
    return winner;
  }

  async #updatedAt(name: string): Promise<number | undefined> {
    const reading = readMetadataFile(this.storage, this.folder.at(name));
    const metadata = await reading.catch(orElse(undefined, 'broken-table'));
    return metadata && (numberAt(metadata, 'last-updated-ms') ?? 0);
  }
}
