import { LakewrightError, notSupported, orElse, refuse } from '../../../../contract/errors';
import type { JsonObject } from '../../../codecs/json';
import { normalise } from '../../../storage/locations';
import type { Storage } from '../../../storage/storage';
import { grantS3Folder } from '../aws/buckets';
import { noSuchTable } from '../entries';
import { hasPassedThrough } from '../hive-style';
import { formatIdentifier, type TableIdentifier } from '../identifier';
import { propertyOf } from '../metadata/fields';
import { readMetadataFile } from '../metadata/file';
import type { MetadataTarget } from '../metadata/reader';
import type { MetadataChange, RowsChanged, RowStore, RowValues } from '../row-pointer';
import type { Entry } from './api';
import { getEntry, type HiveClient, type TableName } from './client';
import { foldersOf, kindOf, rowOf } from './entry';
import { alter, changeEntry, LOCK_PROPERTY, sendOnce, usesLocks } from './guarded-change';
import { newEntry, updatedEntry } from './updated-entry';

/** One table's entry in a metastore. */
export class HiveRow implements RowStore {
  readonly name: TableName;
  readonly shownName: string;

  constructor(
    private readonly storage: Storage,
    private readonly client: HiveClient,
    private readonly identifier: TableIdentifier,
  ) {
    const [database, ...deeper] = identifier.namespace;
    if (!database || deeper.length > 0) throw noSuchTable(client.reference, identifier);
    this.name = { dbName: database.toLowerCase(), tableName: identifier.name.toLowerCase() };
    this.shownName = formatIdentifier(identifier);
  }

  /** The entry, of whatever kind, or null. Storage may then reach the folders that it records. */
  async find(signal?: AbortSignal): Promise<Entry | null> {
    const purpose = `load ${this.shownName}`;
    const entry = await this.client.read(purpose, (call) => getEntry(call, this.name), signal);
    for (const folder of entry && kindOf(entry) ? foldersOf(entry) : [])
      grantS3Folder(this.storage, this.client, folder);
    return entry;
  }

  async icebergEntry(signal?: AbortSignal): Promise<Entry> {
    const entry = await this.find(signal);
    if (!entry) throw noSuchTable(this.client.reference, this.identifier);
    if (kindOf(entry) === 'iceberg') return entry;
    const subject = `${this.shownName} in the catalog ${this.client.reference}`;
    if (kindOf(entry) === 'parquet') {
      throw new LakewrightError('not-a-table', `${subject} is a plain Hive table, with no log.`, {
        hint: [
          'To make it a Delta or Iceberg table, ',
          {
            cli: 'run lakewright convert on it',
            window: 'choose it under "Hive tables to convert"',
          },
          '.',
        ],
      });
    }
    throw notSupported(
      `${subject} is not an Iceberg table.`,
      "Lakewright opens a metastore's Iceberg and Delta tables, and converts its Parquet tables.",
    );
  }

  async read(signal?: AbortSignal): Promise<RowValues> {
    return rowOf(await this.icebergEntry(signal));
  }

  follow(pointer: string): Promise<MetadataTarget> {
    return Promise.resolve({ location: normalise(pointer) });
  }

  /** A metastore does not tell the time. */
  now(): Promise<undefined> {
    return Promise.resolve(undefined);
  }

  async swap(from: string, to: string, commit?: MetadataChange): Promise<RowsChanged> {
    const seen = await this.icebergEntry();
    refuse(rowOf(seen).readOnly);
    if (rowOf(seen).current !== from) return 0;
    const { base, next } = commit ?? {
      base: await this.#metadataIn(from),
      next: await this.#metadataIn(to),
    };
    const move = { from, to, base, next };
    return changeEntry(this.client, this.name, {
      purpose: `commit to ${this.shownName}`,
      pointer: from,
      locks: this.#usesLocks(seen, base),
      send: (call, entry, expected) =>
        alter(call, this.name, updatedEntry(entry, move, this.client.properties), expected),
      hasLanded: async () => hasPassedThrough(this.storage, await this.read(), move),
      onUnknown: commit?.onUnknown,
      signal: commit?.signal,
    });
  }

  /** Changes no row if the name is taken. The server's own key on the name settles a race. */
  add(to: string, next: JsonObject): Promise<RowsChanged> {
    const { client, name } = this;
    const table = updatedEntry(newEntry(name, client.properties), { to, next }, client.properties);
    return this.create(table, (entry) => hasPassedThrough(this.storage, rowOf(entry), { to }));
  }

  async create(table: Entry, isOurs: (entry: Entry) => Promise<boolean>): Promise<RowsChanged> {
    const purpose = `create ${this.shownName}`;
    let isTaken = false;
    const hasLanded = async () => {
      const entry = await this.find();
      isTaken = entry !== null && !(await isOurs(entry));
      return entry !== null && !isTaken;
    };
    const changed = await this.client.change(purpose, (call) =>
      sendOnce(this.client, () => call('create_table', { table }), { purpose, hasLanded }),
    );
    // The loser of a close race gets only its database's complaint about a duplicate key.
    return changed === 'unknown' && (isTaken as boolean) ? 0 : changed;
  }

  async usesLocks(entry: Entry): Promise<boolean> {
    const { current } = rowOf(entry);
    return this.#usesLocks(entry, current ? await this.#metadataIn(current) : undefined);
  }

  /** The entry's copy of the property serves where the metadata cannot be read. */
  #usesLocks({ parameters }: Entry, base: JsonObject | undefined): boolean {
    const property = base ? propertyOf(base, LOCK_PROPERTY) : parameters?.[LOCK_PROPERTY];
    return usesLocks(this.client, property);
  }

  #metadataIn(pointer: string): Promise<JsonObject | undefined> {
    return readMetadataFile(this.storage, normalise(pointer)).catch(
      orElse(undefined, 'broken-table'),
    );
  }
}
