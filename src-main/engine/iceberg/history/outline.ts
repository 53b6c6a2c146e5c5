import { orElse } from '../../../contract/errors';
import { pathName, typeName, type Schema } from '../../model/schema';
import type { Storage } from '../../storage/storage';
import { Cache } from '../../util/cache';
import { readMetadataFile } from '../catalogs';
import { highest } from '../catalogs/metadata/fields';
import { describeSpec } from '../metadata/partition-spec';
import { pathsById } from '../metadata/schemas';
import { MAIN, TableMetadata } from '../metadata/table-metadata';
import { START_BYTES, type FileStarts } from './file-start';
import type { Skimmer } from './skim';

/** What a metadata file says apart from its snapshots: small enough to keep for a whole log. */
export interface Outline {
  isFirst: boolean;
  formatVersion: number;
  location: string;
  /** Each column as text, by field id. */
  columns: Map<number, { name: string; text: string }>;
  partitioning: string;
  specId: number;
  sortOrder: string;
  properties: Record<string, string>;
  /** Each ref but the main branch, with the time of its snapshot. */
  refs: Map<string, { kind: string; id: string; time: number }>;
  snapshots: number;
  newestSnapshotTime: number;
}

function describeColumns(schema: Schema): Outline['columns'] {
  const columns: Outline['columns'] = new Map();
  for (const [id, path] of pathsById(schema)) {
    const { type, nullable, comment, name } = path.at(-1) as Schema[number];
    const kind = ['struct', 'list', 'map'].includes(type.kind) ? type.kind : typeName(type);
    const text = `${name} ${kind}${nullable ? '' : ' not null'}${comment ? ` (${comment})` : ''}`;
    columns.set(id, { name: pathName(path), text });
  }
  return columns;
}

/** `times` are those of all its snapshots, which a skimmed file no longer lists. */
export function outlineOf(
  metadata: TableMetadata,
  times = [...metadata.snapshots.values()].map(({ timestamp }) => timestamp),
): Outline {
  const refs = [...metadata.refs].filter(([name]) => name !== MAIN);
  const timeOf = (id: string): number => metadata.snapshots.get(id)?.timestamp ?? 0;
  return {
    isFirst: metadata.metadataLog.length === 0 && times.length <= 1,
    formatVersion: metadata.formatVersion,
    location: metadata.recordedLocation,
    columns: describeColumns(metadata.schema()),
    partitioning: describeSpec(metadata.defaultSpec).join(', '),
    specId: metadata.defaultSpec.id,
    sortOrder: metadata.describeSortOrder(),
    properties: metadata.properties,
    refs: new Map(
      refs.map(([name, { type, 'snapshot-id': id }]) => [
        name,
        { kind: type, id, time: timeOf(id) },
      ]),
    ),
    snapshots: times.length,
    newestSnapshotTime: highest(times, 0),
  };
}

const CACHED_OUTLINES = 2048;

export class OutlineStore {
  readonly #outlines = new Cache<Outline>(CACHED_OUTLINES);

  constructor(private readonly storage: Storage) {}

  /** Null if the file cannot be read: old metadata files are routinely deleted. */
  read(
    tableId: string,
    location: string,
    skimmer: Skimmer,
    starts: FileStarts | undefined,
  ): Promise<Outline | null> {
    return this.#outlines
      .get(`${tableId}\0${location}`, async () => {
        const known = starts?.complete(
          await this.storage.read(location, { offset: 0, length: START_BYTES }),
        );
        if (known) return outlineOf(new TableMetadata(known.json, location), known.times);
        let times: number[] = [];
        const json = await readMetadataFile(this.storage, location, (bytes) => {
          const skimmed = skimmer.skim(bytes);
          times = skimmed.times;
          return skimmed.json;
        });
        return outlineOf(new TableMetadata(json, location), times);
      })
      .catch(orElse(null, 'broken-table', 'not-found', 'unsupported', 'outside-roots'));
  }
}
