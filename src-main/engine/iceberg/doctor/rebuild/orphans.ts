import { hasCode, orElse } from '../../../../contract/errors';
import type { Session } from '../../../duckdb/session';
import { columnSql, quoteName, sqlNames } from '../../../duckdb/sql';
import { toScalar } from '../../../duckdb/values';
import { parseScalar } from '../../../model/scalars';
import { isPrimitive, type FieldPath, type Scalar } from '../../../model/schema';
import { declined, isCorrupt, reasonOf } from '../../../scan/corruption';
import { fileRelation } from '../../../scan/file-relation';
import { readFooter } from '../../../scan/footer';
import { readParquetSql } from '../../../scan/parquet-schema';
import { decodePercents, isInside } from '../../../storage/locations';
import { notAmong } from '../../../storage/portability';
import { notSkipped } from '../../../storage/skipped';
import { visibleFiles } from '../../../storage/walk';
import { mapBounded } from '../../../util/concurrency';
import { rethrowPastLimit } from '../../../util/limits';
import type { Task } from '../../../util/task';
import { partitionKey, type ManifestEntry } from '../../manifests/entry';
import { Content, FILE_PATH_FIELD, type ContentFile } from '../../manifests/layout';
import { isActive, type PartitionSpec, type SpecField } from '../../metadata/partition-spec';
import type { TableState } from '../../state';
import { REFERENCED_FILE, splitPuffin } from '../puffin';
import { outdatedCopies } from '../relocate/names';

/** A data or delete file that no manifest names, as far as the file itself tells. */
export interface IcebergOrphan {
  location: string;
  modified: number;
  file: ContentFile;
  partition: (Scalar | null)[];
}

type Described = Pick<IcebergOrphan, 'file' | 'partition'>;

/** Cached for one examination, since the searches for many lost manifests may read one file. */
const described = new WeakMap<PartitionSpec, Map<string, IcebergOrphan[]>>();

/** These count as rows that a repair may lose, but no manifest entry is worked out for them. */
const OTHER_FORMAT = /\.(avro|orc)$/i;

/** Every data and delete file of the table, apart from those in `known`. */
export async function findOrphans(
  state: TableState,
  known: Set<string>,
  task: Task,
): Promise<string[]> {
  const { loaded, locations, services } = state;
  const data = locations.folder('data');
  const roots = isInside(loaded.location, data) ? [loaded.location] : [loaded.location, data];
  const listings = await mapBounded(roots, (root) =>
    visibleFiles(services.storage, root, task).catch(orElse([], 'not-found')),
  );
  const visible = await notSkipped(services.storage, loaded.location, listings.flat());
  const manifestFolders = [locations.folder('metadata'), `${loaded.location}/metadata`];
  const listed = visible.filter(({ name, location }) =>
    OTHER_FORMAT.test(name)
      ? !manifestFolders.some((folder) => isInside(folder, location))
      : /\.(parquet|puffin)$/i.test(name),
  );
  const files = notAmong(listed, known).map(({ location }) => location);
  const outdated = outdatedCopies(loaded, [...files, ...known]);
  return files.filter((file) => !outdated.has(file));
}

/** Works out the manifest entries that orphans would have had under one partition spec. */
export class OrphanReader {
  /** `dataFiles` are by recorded path, and give position deletes their partition. */
  constructor(
    private readonly state: TableState,
    private readonly session: Session,
    private readonly spec: PartitionSpec,
    private readonly dataFiles: Map<string, ManifestEntry>,
  ) {}

  /** No entries for a corrupt or foreign file, and one per deletion vector in a Puffin file. */
  async read(location: string): Promise<IcebergOrphan[]> {
    const known = described.get(this.spec) ?? new Map<string, IcebergOrphan[]>();
    const orphans = known.get(location) ?? (await this.#describe(location));
    // Position deletes are not cached: more can be placed once other manifests are rebuilt.
    if (orphans.some(({ file }) => file.content !== Content.positionDeletes))
      described.set(this.spec, known.set(location, orphans));
    return orphans;
  }

  async #describe(location: string): Promise<IcebergOrphan[]> {
    const { locations, services } = this.state;
    const entry = await services.storage.stat(location);
    if (!entry || OTHER_FORMAT.test(location)) return [];
    const file = {
      file_path: locations.record(location),
      file_format: /\.puffin$/i.test(location) ? 'PUFFIN' : 'PARQUET',
      file_size_in_bytes: entry.size,
      record_count: 0,
      partition: {},
    };
    try {
      const found = await (file.file_format === 'PUFFIN'
        ? this.#vectors(location, file)
        : this.#parquet(location, file));
      return found.map((one) => ({ ...one, location, modified: entry.modified }));
    } catch (error) {
      rethrowPastLimit(error, 'file', location);
      if (hasCode(error, 'broken-table', 'unsupported')) return [];
      const reason = reasonOf(error, location);
      const path = await this.state.services.storage.localPath(location);
      if (reason.startsWith('Binder') || (await isCorrupt(path, reason, this.session.task)))
        return [];
      // Skipping a file that our reader declines would lose rows that other engines may read.
      throw declined(location, reason);
    }
  }

  async #vectors(location: string, file: ContentFile): Promise<Described[]> {
    const blobs = splitPuffin(await this.state.services.storage.read(location))?.footer.blobs;
    return (blobs ?? []).flatMap(({ offset, length, properties = {} }) =>
      this.#against([properties[REFERENCED_FILE] ?? ''], {
        ...file,
        record_count: Number(properties.cardinality),
        content_offset: offset,
        content_size_in_bytes: length,
      }),
    );
  }

  async #parquet(location: string, bare: ContentFile): Promise<Described[]> {
    const { session } = this;
    const path = await this.state.services.storage.localPath(location);
    const { rows, schema, keyValues } = await readFooter(session, path, { offset: 0, limit: 0 });
    const file = { ...bare, record_count: rows };
    if (schema.some(({ fieldId }) => fieldId === FILE_PATH_FIELD)) {
      const source = await readParquetSql(session, [path]);
      const targets = await session.rows(`SELECT DISTINCT file_path::VARCHAR FROM ${source}`);
      return this.#against(targets.flat().map(String), file);
    }
    const partition = await this.#partitionOf(location, path);
    if (!partition) return [];
    const ids = keyValues.find(({ key }) => key === 'delete-field-ids')?.value;
    const equality = {
      content: Content.equalityDeletes,
      equality_ids: ids?.split(',').map(Number),
    };
    return [{ partition, file: { ...file, ...(ids ? equality : { content: Content.data }) } }];
  }

  /** Position deletes lie in the partition of the data files that they name. */
  #against(targets: string[], file: ContentFile): Described[] {
    const target = targets.map((path) => this.dataFiles.get(path)).find(Boolean);
    if (target?.specId !== this.spec.id) return [];
    const only = targets.length === 1 ? target.file.file_path : null;
    const deletes = { ...file, content: Content.positionDeletes, referenced_data_file: only };
    return [{ file: deletes, partition: target.partition(this.spec) }];
  }

  /** Reads the partition from the rows, as folder names may be cut or hashed. Null if several. */
  async #partitionOf(location: string, path: string): Promise<(Scalar | null)[] | null> {
    const values: (Scalar | null)[] = [];
    for (const field of this.spec.fields) {
      const column = this.state.metadata.column(field.sourceId ?? -1);
      const found = isActive(field) && column ? await this.#resultsOf(field, column, path) : [null];
      const [value = null] = found;
      if (found.some((other) => partitionKey(0, [other]) !== partitionKey(0, [value]))) return null;
      values.push(value ?? valueInFolderName(field, location));
    }
    return values;
  }

  async #resultsOf(field: SpecField, column: FieldPath, path: string): Promise<(Scalar | null)[]> {
    const type = column.at(-1)?.type;
    if (!type || !isPrimitive(type)) return [];
    const top = column.slice(0, 1);
    const rows = await fileRelation(this.session, [{ path, constant: () => undefined }], top);
    const value = columnSql(top, column);
    const [extremes = []] = await this.session.rows(`
      SELECT min(${value}), max(${value}), CASE WHEN count(${value}) = count(*) THEN min(${value}) END
      FROM (SELECT c0 AS ${quoteName(sqlNames(top)[0] ?? '')} FROM (${rows}))`);
    return extremes.map((extreme) => {
      const scalar = toScalar(type, extreme);
      return scalar === null ? null : (field.transform?.apply(scalar) ?? null);
    });
  }
}

/** Files that were imported from Hive hold no partition columns. */
function valueInFolderName({ name, transform, transformName }: SpecField, location: string) {
  const folder = location.split('/').findLast((part) => part.startsWith(`${name}=`));
  const text = decodePercents(folder?.slice(name.length + 1) ?? 'null');
  if (transformName !== 'identity' || !transform) return null;
  if (['null', '__HIVE_DEFAULT_PARTITION__'].includes(text)) return null;
  return parseScalar(transform.resultType, text) ?? null;
}
