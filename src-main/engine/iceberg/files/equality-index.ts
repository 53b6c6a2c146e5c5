import type { EqualityDeletes, EqualityFile } from '../../model/deletes';
import type { FieldPath } from '../../model/schema';
import { damaged } from '../damage';
import type { ManifestEntry } from '../manifests/entry';
import { isActive } from '../metadata/partition-spec';
import type { SchemaJson } from '../metadata/shapes';
import type { TableState } from '../state';

/** The scope of unpartitioned equality deletes, which apply in every partition. */
const GLOBAL = '';
const LABEL = 'Equality deletes';

interface Listed<Facts> {
  entry: ManifestEntry;
  /** Added to what is known of the file. */
  facts?: Facts;
}

/** The files of one partition that compare the same columns, youngest first. */
interface List<Facts> {
  listed: Listed<Facts>[];
  /** As many as have been asked for. */
  shared: (EqualityFile & Facts)[];
  columns?: FieldPath[];
}

/** Finds the equality deletes that apply to a data file, by the rules of scan planning. */
export class EqualityIndex<Facts = unknown> {
  /** By partition, and then by the ids of the columns. */
  readonly #scopes = new Map<string, Map<string, List<Facts>>>();

  /** `schema` is the one that rows are read with. */
  constructor(
    private readonly state: TableState,
    private readonly schema: SchemaJson,
    all: Listed<Facts>[],
  ) {
    for (const one of all.toSorted((a, b) => b.entry.sequenceNumber - a.entry.sequenceNumber)) {
      const { entry } = one;
      const isPartitioned = state.specOf(entry.source.manifest).fields.some(isActive);
      const partition = isPartitioned ? state.partitionKeyOf(entry) : GLOBAL;
      const scope = this.#scopes.get(partition) ?? new Map<string, List<Facts>>();
      const ids = String(entry.file.equality_ids);
      const list = scope.get(ids) ?? { listed: [], shared: [] };
      list.listed.push(one);
      this.#scopes.set(partition, scope.set(ids, list));
    }
  }

  /** A quick test by partition. It is true wherever `forFile` finds something. */
  mayApplyTo(data: ManifestEntry): boolean {
    return this.#listsFor(data).length > 0;
  }

  forFile(data: ManifestEntry): EqualityDeletes<EqualityFile & Facts>[] {
    return this.#listsFor(data).flatMap((list) => this.#youngerThan(data, list) ?? []);
  }

  #listsFor(data: ManifestEntry): List<Facts>[] {
    if (this.#scopes.size === 0) return [];
    return [GLOBAL, this.state.partitionKeyOf(data)].flatMap((partition) => [
      ...(this.#scopes.get(partition)?.values() ?? []),
    ]);
  }

  #youngerThan({ sequenceNumber }: ManifestEntry, list: List<Facts>) {
    const { listed, shared } = list;
    let [length, end] = [0, listed.length];
    while (length < end) {
      const middle = (length + end) >>> 1;
      if ((listed[middle]?.entry.sequenceNumber ?? 0) > sequenceNumber) length = middle + 1;
      else end = middle;
    }
    if (length === 0 || !listed[0]) return undefined;
    const columns = (list.columns ??= this.#columnsOf(listed[0].entry));
    for (const { entry, facts } of listed.slice(shared.length, length)) {
      const { file_path: path, file_size_in_bytes: size, file_format: format } = entry.file;
      shared.push({
        kind: 'equality',
        label: LABEL,
        id: entry.key,
        location: this.state.locations.resolve(path),
        size,
        fileSize: { exactly: size },
        fileFormat: format.toLowerCase(),
        columns,
        ...(facts as Facts),
      });
    }
    return { kind: 'equality' as const, label: LABEL, columns, shared, length };
  }

  #columnsOf({ file, source }: ManifestEntry): FieldPath[] {
    const fault = (what: string) =>
      damaged('manifest', source.location, `${file.file_path} ${what}`);
    const ids = file.equality_ids ?? [];
    if (ids.length === 0) throw fault('deletes by equality and names no column');
    return ids.map((id) => {
      const column = this.state.metadata.column(id, this.schema);
      if (!column) throw fault(`deletes by column ${id}, which no schema has`);
      return column;
    });
  }
}
