import type { LakewrightError } from '../../../contract/errors';
import type { Deletes, PositionDeletes } from '../../model/data-file';
import { groupsByKey } from '../../util/collections';
import { damaged } from '../damage';
import type { ManifestEntry } from '../manifests/entry';
import { Content, FILE_PATH_FIELD, type ByColumn, type ContentFile } from '../manifests/layout';
import type { SchemaJson } from '../metadata/shapes';
import type { TableState } from '../state';
import { EqualityIndex } from './equality-index';

/** A position delete file, with the bounds of the data files' paths in it. */
interface Scoped {
  entry: ManifestEntry;
  lower?: Buffer;
  upper?: Buffer;
}

const VECTOR = 'Deletion vector';

export const isVector = (deletes: Deletes): deletes is PositionDeletes => deletes.label === VECTOR;

export const isByEquality = ({ content }: ManifestEntry) => content === Content.equalityDeletes;

/** A history indexes the same entries for every snapshot. */
const knownBounds = new WeakMap<ManifestEntry, Omit<Scoped, 'entry'>>();

/** The least and greatest data file path in a position delete file, where its entry says. */
export function pathBounds(entry: ManifestEntry): Omit<Scoped, 'entry'> {
  const known = knownBounds.get(entry);
  if (known) return known;
  const metrics = entry.metrics([FILE_PATH_FIELD]);
  const bound = (bounds?: ByColumn<Buffer>) =>
    bounds?.find(({ key }) => key === FILE_PATH_FIELD)?.value;
  const bounds = { lower: bound(metrics.lower_bounds), upper: bound(metrics.upper_bounds) };
  knownBounds.set(entry, bounds);
  return bounds;
}

/** The one data file that a vector or position delete file is confined to, if its entry says. */
export function scopeOf(entry: ManifestEntry): string | undefined {
  if (entry.file.referenced_data_file) return entry.file.referenced_data_file;
  const { lower, upper } = pathBounds(entry);
  return lower && upper?.equals(lower) ? lower.toString() : undefined;
}

/** What a vector or a position delete file removes from the data file that it calls `dataPath`. */
export function positionDeletes(
  state: TableState,
  id: string,
  file: ContentFile,
  dataPath: string,
): PositionDeletes {
  const reader = state.services.positions;
  const common = {
    kind: 'positions' as const,
    id,
    location: state.locations.resolve(file.file_path),
  };
  if (file.file_format.toLowerCase() === 'puffin') {
    const size = file.content_size_in_bytes ?? 0;
    return {
      ...common,
      label: VECTOR,
      size,
      fileSize: { atLeast: (file.content_offset ?? 0) + size },
      count: file.record_count,
      positions: () => reader.vector(common.location, file),
    };
  }
  return {
    ...common,
    label: 'Position deletes',
    size: file.file_size_in_bytes,
    fileSize: { exactly: file.file_size_in_bytes },
    // The file may name other data files too, and one row twice.
    count: null,
    positions: () => reader.inParquet(common.location, file, dataPath),
  };
}

function append<V>(index: Map<string, V[]>, key: string, value: V): void {
  const values = index.get(key);
  if (values) values.push(value);
  else index.set(key, [value]);
}

export function covers({ lower, upper }: Omit<Scoped, 'entry'>, path: Buffer): boolean {
  return !(lower && lower.compare(path) > 0) && !(upper && upper.compare(path) < 0);
}

/** All that decides which deletes apply to a data file, or which data files to a delete file. */
export function listingOf({ key, recordedSequenceNumber, specId, file }: ManifestEntry): string {
  const partition = Object.values(file.partition);
  return [key, recordedSequenceNumber, specId, file.referenced_data_file, ...partition].join('\0');
}

/** The delete files that `others` do not cancel. A rewritten manifest lists the same ones again. */
export function withoutSame(entries: ManifestEntry[], others: ManifestEntry[]): ManifestEntry[] {
  const known = groupsByKey(others, listingOf);
  return entries.filter((entry) => !known.get(listingOf(entry))?.pop());
}

/** Finds the deletes that apply to a data file, by the rules of scan planning. */
export class DeleteIndex {
  readonly #vectors = new Map<string, ManifestEntry[]>();
  readonly #positionsByPath = new Map<string, ManifestEntry[]>();
  readonly #positionsByPartition = new Map<string, Scoped[]>();
  readonly #equality: EqualityIndex;

  /** `schema` is the one that rows are read with. */
  constructor(
    private readonly state: TableState,
    schema: SchemaJson,
    private readonly entries: ManifestEntry[],
  ) {
    for (const entry of entries) if (!isByEquality(entry)) this.#addPositions(entry);
    const listed = entries.filter(isByEquality).map((entry) => ({ entry }));
    this.#equality = new EqualityIndex(state, schema, listed);
  }

  get isEmpty(): boolean {
    return this.entries.length === 0;
  }

  /** A quick test by path and partition. It is true wherever `forFile` finds something. */
  mayApplyTo(data: ManifestEntry): boolean {
    const path = data.file.file_path;
    if (this.#vectors.has(path) || this.#positionsByPath.has(path)) return true;
    const shared = this.#positionsByPartition;
    if (shared.size > 0 && shared.has(this.state.partitionKeyOf(data))) return true;
    return this.#equality.mayApplyTo(data);
  }

  forFile(data: ManifestEntry): Deletes[] {
    if (this.isEmpty) return [];
    const partition = this.state.partitionKeyOf(data);
    const positions: Deletes[] = this.#positionEntries(data, partition).map(({ key, file }) =>
      positionDeletes(this.state, key, file, data.file.file_path),
    );
    return positions.concat(this.#equality.forFile(data));
  }

  #addPositions(entry: ManifestEntry): void {
    const referenced = entry.file.referenced_data_file;
    if (referenced) {
      append(entry.isVector ? this.#vectors : this.#positionsByPath, referenced, entry);
      return;
    }
    if (entry.isVector) throw this.#fault(entry, 'is a deletion vector that names no data file');
    const { lower, upper } = pathBounds(entry);
    if (lower && upper?.equals(lower)) append(this.#positionsByPath, lower.toString(), entry);
    else
      append(this.#positionsByPartition, this.state.partitionKeyOf(entry), { entry, lower, upper });
  }

  #positionEntries(data: ManifestEntry, partition: string): ManifestEntry[] {
    const path = data.file.file_path;
    const isLater = (entry: ManifestEntry): boolean => entry.sequenceNumber >= data.sequenceNumber;
    const [vector, second] = (this.#vectors.get(path) ?? []).filter(isLater);
    if (second) throw this.#fault(second, `is a second deletion vector for ${path}`);
    // A vector holds all that earlier position delete files removed.
    if (vector) return [vector];
    const pathBytes = Buffer.from(path);
    const shared = (this.#positionsByPartition.get(partition) ?? [])
      .filter((scoped) => covers(scoped, pathBytes))
      .map((scoped) => scoped.entry);
    return [...(this.#positionsByPath.get(path) ?? []), ...shared].filter(isLater);
  }

  #fault(entry: ManifestEntry, fault: string): LakewrightError {
    return damaged('manifest', entry.source.location, `${entry.file.file_path} ${fault}`);
  }
}
