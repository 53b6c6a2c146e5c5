import { LRUCache } from 'lru-cache';
import { sum } from '../../model/file-sets';
import { isInside } from '../../storage/locations';
import type { Storage } from '../../storage/storage';
import { readContainer } from '../avro/container';
import { readTableFile } from '../damage';
import { ManifestEntry } from './entry';
import { codecFor, Content, type EntryRecord, type ManifestFile } from './layout';

const MEGABYTE = 2 ** 20;
/** Roughly what a decoded row takes up on the heap. */
const ROW_BYTES = 600;

export function holdsDeletes(manifest: ManifestFile): boolean {
  return (manifest.content ?? Content.data) !== Content.data;
}

/** Null where a list from version 1 does not say. */
export function liveFileCount(manifest: ManifestFile): number | null {
  return sum(manifest.added_files_count ?? null, manifest.existing_files_count ?? null);
}

/** A file cut at the end of a block is still good Avro, so only its list can give that away. */
function checkComplete(manifest: ManifestFile, entries: ManifestEntry[], length: number): void {
  const expected = liveFileCount(manifest);
  const found = entries.filter((entry) => entry.isLive).length;
  if (length < manifest.manifest_length && (expected === null || found < expected)) {
    throw new Error(`it has ${length} of its ${manifest.manifest_length} bytes`);
  }
  if (length !== manifest.manifest_length && expected !== null && found !== expected) {
    throw new Error(`it lists ${found} files, and its manifest list says ${expected}`);
  }
}

/** A manifest that was staged ahead can be committed more than once, under other numbers. */
function inheritsAlike(left: ManifestFile | undefined, right: ManifestFile): boolean {
  return (
    (left?.sequence_number ?? 0) === (right.sequence_number ?? 0) &&
    left?.added_snapshot_id === right.added_snapshot_id
  );
}

/** Reads manifest lists and manifests. They never change, so the most recent are kept. */
export class ManifestStore {
  readonly #lists = new LRUCache<string, ManifestFile[]>({ maxSize: 32 * MEGABYTE });
  readonly #entries = new LRUCache<string, ManifestEntry[]>({ maxSize: 256 * MEGABYTE });

  constructor(private readonly storage: Storage) {}

  async list(location: string): Promise<ManifestFile[]> {
    return (
      this.#lists.get(location) ??
      readTableFile(this.storage, { kind: 'manifest list', location }, async (bytes) => {
        const { schema, blocks } = await readContainer(bytes);
        const rows = codecFor(schema).outlines(blocks, (row) => row as Partial<ManifestFile>);
        if (rows.some((row) => !row.manifest_path)) throw new Error('it is no manifest list');
        this.#lists.set(location, rows as ManifestFile[], { size: (rows.length + 1) * ROW_BYTES });
        return rows as ManifestFile[];
      })
    );
  }

  forget(location: string): void {
    this.#lists.delete(location);
    this.#entries.delete(location);
  }

  forgetWithin(folder: string): void {
    const known = [...this.#lists.keys(), ...this.#entries.keys()];
    for (const location of known) if (isInside(folder, location)) this.forget(location);
  }

  /** The row that a manifest list would have, for a snapshot from before there were any. */
  describe(location: string, path: string): Promise<ManifestFile> {
    return readTableFile(this.storage, { kind: 'manifest', location }, async (bytes) => ({
      manifest_path: path,
      manifest_length: bytes.length,
      partition_spec_id: Number(
        (await readContainer(bytes)).properties.get('partition-spec-id') ?? 0,
      ),
    }));
  }

  /** Deleted entries too. */
  async entries(location: string, manifest: ManifestFile): Promise<ManifestEntry[]> {
    const cached = this.#entries.get(location);
    if (cached && inheritsAlike(cached[0]?.source.manifest, manifest)) return cached;
    return readTableFile(this.storage, { kind: 'manifest', location }, async (bytes) => {
      const { schema, blocks } = await readContainer(bytes);
      const source = { location, manifest, codec: codecFor(schema) };
      let index = 0;
      const entries = source.codec.outlines(blocks, (record, position) => {
        if (!(record as Partial<EntryRecord>).data_file) throw new Error('it is no manifest');
        return new ManifestEntry(record as EntryRecord, source, position, index++);
      });
      checkComplete(manifest, entries, bytes.length);
      const held = blocks.reduce((total, block) => total + block.bytes.buffer.byteLength, 1);
      this.#entries.set(location, entries, { size: held + entries.length * ROW_BYTES });
      return entries;
    });
  }
}
