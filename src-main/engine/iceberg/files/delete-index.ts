import type { LakewrightError } from '../../../contract/errors';
import type { Deletes } from '../../model/data-file';
import type { FieldPath } from '../../model/schema';
import { damaged } from '../damage';
import type { ManifestEntry } from '../manifests/entry';
import { Content, FILE_PATH_FIELD, type ByColumn } from '../manifests/layout';
import { isActive } from '../metadata/partition-spec';
import type { SchemaJson } from '../metadata/shapes';
import type { TableState } from '../state';

/** A position delete file, with the bounds of the data files' paths in it. */
interface Scoped {
  entry: ManifestEntry;
  lower?: Buffer;
  upper?: Buffer;
}

function append<V>(index: Map<string, V[]>, key: string, value: V): void {
  const values = index.get(key);
  if (values) values.push(value);
  else index.set(key, [value]);
}

function covers({ lower, upper }: Scoped, path: Buffer): boolean {
  return !(lower && lower.compare(path) > 0) && !(upper && upper.compare(path) < 0);
}

/** Finds the deletes that apply to a data file, by the rules of scan planning. */
export class DeleteIndex {
  readonly #vectors = new Map<string, ManifestEntry[]>();
  readonly #positionsByPath = new Map<string, ManifestEntry[]>();
  readonly #positionsByPartition = new Map<string, Scoped[]>();
  readonly #equalityByPartition = new Map<string, ManifestEntry[]>();
  readonly #globalEquality: ManifestEntry[] = [];
  readonly #equalityDeletes = new Map<ManifestEntry, Deletes>();

  /** `schema` is the one that rows are read with. */
  constructor(
    private readonly state: TableState,
    private readonly schema: SchemaJson,
    private readonly entries: ManifestEntry[],
  ) {
    for (const entry of entries) {
      if (entry.content === Content.equalityDeletes) this.#addEquality(entry);
      else this.#addPositions(entry);
    }
  }

  forFile(data: ManifestEntry): Deletes[] {
    if (this.entries.length === 0) return [];
    const partition = this.state.partitionKeyOf(data);
    const equality = [...this.#globalEquality, ...(this.#equalityByPartition.get(partition) ?? [])];
    return [
      ...this.#positionEntries(data, partition).map((entry) => this.#positions(entry, data)),
      ...equality
        .filter((entry) => entry.sequenceNumber > data.sequenceNumber)
        .map((entry) => this.#equality(entry)),
    ];
  }

  #addEquality(entry: ManifestEntry): void {
    if (this.state.specOf(entry.source.manifest).fields.some(isActive)) {
      append(this.#equalityByPartition, this.state.partitionKeyOf(entry), entry);
    } else {
      this.#globalEquality.push(entry);
    }
  }

  #addPositions(entry: ManifestEntry): void {
    const referenced = entry.file.referenced_data_file;
    if (referenced) {
      append(entry.isVector ? this.#vectors : this.#positionsByPath, referenced, entry);
      return;
    }
    if (entry.isVector) throw this.#fault(entry, 'is a deletion vector that names no data file');
    const metrics = entry.metrics([FILE_PATH_FIELD]);
    const bound = (bounds?: ByColumn<Buffer>) =>
      bounds?.find(({ key }) => key === FILE_PATH_FIELD)?.value;
    const [lower, upper] = [bound(metrics.lower_bounds), bound(metrics.upper_bounds)];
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

  #positions(entry: ManifestEntry, data: ManifestEntry): Deletes {
    const { file } = entry;
    const reader = this.state.services.positions;
    const common = { ...this.#common(entry), kind: 'positions' as const };
    if (entry.isVector) {
      const size = file.content_size_in_bytes ?? 0;
      return {
        ...common,
        label: 'Deletion vector',
        size,
        fileSize: { atLeast: (file.content_offset ?? 0) + size },
        count: file.record_count,
        positions: () => reader.vector(common.location, file),
      };
    }
    return {
      ...common,
      label: 'Position deletes',
      // The file may name other data files too, and one row twice.
      count: null,
      positions: () => reader.inParquet(common.location, file, data.file.file_path),
    };
  }

  #equality(entry: ManifestEntry): Deletes {
    const deletes = this.#equalityDeletes.get(entry) ?? {
      ...this.#common(entry),
      kind: 'equality' as const,
      label: 'Equality deletes',
      fileFormat: entry.file.file_format.toLowerCase(),
      columns: this.#equalityColumns(entry),
    };
    this.#equalityDeletes.set(entry, deletes);
    return deletes;
  }

  #equalityColumns(entry: ManifestEntry): FieldPath[] {
    const ids = entry.file.equality_ids ?? [];
    if (ids.length === 0) throw this.#fault(entry, 'deletes by equality and names no column');
    return ids.map((id) => {
      const column = this.state.metadata.column(id, this.schema);
      if (!column) throw this.#fault(entry, `deletes by column ${id}, which no schema has`);
      return column;
    });
  }

  #common({ key, file }: ManifestEntry) {
    return {
      id: key,
      location: this.state.locations.resolve(file.file_path),
      size: file.file_size_in_bytes,
      fileSize: { exactly: file.file_size_in_bytes },
    };
  }

  #fault(entry: ManifestEntry, fault: string): LakewrightError {
    return damaged('manifest', entry.source.location, `${entry.file.file_path} ${fault}`);
  }
}
