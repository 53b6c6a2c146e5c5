import type { ManifestEntry } from '../manifests/entry';
import type { ManifestFile } from '../manifests/layout';
import type { TableMetadata } from '../metadata/table-metadata';
import type { Invariant } from './invariant';

/** A row of the current manifest list, against the metadata and the manifest that it describes. */
export interface ListedManifest {
  metadata: TableMetadata;
  row: ManifestFile;
  /** Whether the list has any manifest of deletes. */
  hasDeletes: boolean;
  /** Whether the snapshot's summary has the same numbers of files as the list. */
  isConfirmed?: boolean;
  /** Empty where the manifest has not been read, as in a commit. */
  entries: ManifestEntry[];
}

export type RowInvariant = Invariant<ListedManifest, Partial<ManifestFile>>;

export const RESTATE = 'Commit a snapshot whose list records what the manifest holds.';
export const liveIn = (entries: ManifestEntry[]) => entries.filter(({ isLive }) => isLive);
