import type { PartitionValue } from '../../contract/tables';
import type { JsonObject } from '../codecs/json';
import type { EngineContext } from '../context';
import { tableReplaced } from '../model/outcomes';
import { baseName, relativeTo } from '../storage/locations';
import type { LoadedTable } from './catalogs/catalog';
import { readMetadataFile } from './catalogs/metadata/file';
import { damaged } from './damage';
import type { PositionReader } from './files/positions';
import type { OutlineStore } from './history/outline';
import { partitionKey, type ManifestEntry } from './manifests/entry';
import type { ManifestFile } from './manifests/layout';
import type { ManifestStore } from './manifests/store';
import { Locations } from './metadata/locations';
import { describePartition, type PartitionSpec } from './metadata/partition-spec';
import { TableMetadata } from './metadata/table-metadata';

/** The engine's context, and the caches that all Iceberg tables share. */
export interface Services extends EngineContext {
  manifests: ManifestStore;
  positions: PositionReader;
  outlines: OutlineStore;
}

/** A table as one metadata file describes it. */
export class TableState {
  readonly metadata: TableMetadata;
  readonly locations: Locations;

  constructor(
    readonly services: Services,
    readonly loaded: LoadedTable,
  ) {
    this.metadata = new TableMetadata(loaded.metadata, loaded.metadataLocation);
    this.locations = new Locations(loaded, this.metadata);
  }

  /** Version 1 need not have a UUID. */
  get tableId(): string {
    return this.metadata.uuid ?? this.metadata.recordedLocation;
  }

  /** Starts with the time and sequence number, which `History.since` uses to find later commits. */
  get token(): string {
    const { lastUpdated, lastSequenceNumber, file } = this.metadata;
    return [lastUpdated, lastSequenceNumber, baseName(file), this.tableId].join(':');
  }

  specOf({ partition_spec_id: id, manifest_path: path }: ManifestFile): PartitionSpec {
    const spec = this.metadata.specs.get(id);
    if (spec) return spec;
    throw damaged('metadata file', this.metadata.file, `it lacks partition spec ${id} of ${path}`);
  }

  partitionOf(entry: ManifestEntry): PartitionValue[] {
    const spec = this.specOf(entry.source.manifest);
    return describePartition(spec, entry.partition(spec));
  }

  partitionKeyOf(entry: ManifestEntry): string {
    return partitionKey(entry.specId, entry.partition(this.specOf(entry.source.manifest)));
  }

  /** A recorded path as the user sees it: relative, where the file lies in the table's folder. */
  shownPath(recorded: string): string {
    return relativeTo(this.loaded.location, this.locations.resolve(recorded));
  }

  /** The same table in the same place, with other metadata. */
  withJson(metadata: JsonObject): TableState {
    return new TableState(this.services, { ...this.loaded, metadata });
  }

  /** The same table in the same place, as another of its metadata files describes it. */
  async inFile(metadataLocation: string): Promise<TableState> {
    const metadata = await readMetadataFile(this.services.storage, metadataLocation);
    return new TableState(this.services, { ...this.loaded, metadata, metadataLocation });
  }

  /** Throws unless this is a later state of the same table. */
  requireSameTable(earlier: TableState): void {
    if (this.tableId !== earlier.tableId) throw tableReplaced(this.loaded.location);
  }
}

/** A pointer gives the same object while the table is unchanged, so each file is parsed once. */
const states = new WeakMap<LoadedTable, TableState>();

export function stateOf(services: Services, loaded: LoadedTable): TableState {
  const state = states.get(loaded) ?? new TableState(services, loaded);
  states.set(loaded, state);
  return state;
}
