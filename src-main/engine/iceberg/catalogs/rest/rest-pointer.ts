import { LakewrightError, refuse } from '../../../../contract/errors';
import type { TableAddress } from '../../../../contract/tables';
import { isJsonObject, member, type Json } from '../../../codecs/json';
import { isInside, normalise, parentOf } from '../../../storage/locations';
import type { Task } from '../../../util/task';
import type { LoadedTable, SwapOutcome, TablePointer } from '../catalog';
import { addressOf, noSuchTable } from '../entries';
import type { TableIdentifier } from '../identifier';
import { listAt, textAt } from '../metadata/fields';
import { checkOutline } from '../metadata/file';
import { placeTable } from '../metadata/placement';
import type { CommitRequest } from '../updates';
import type { CatalogProperties } from '../uri';
import type { RestClient, RestPath } from './client';
import { NoReply, type HttpReply } from './http';
import { sendInTransaction } from './transaction';

/** Servers built on Java's library may call these lost races bad requests. */
const STALE_SNAPSHOT =
  /older than last sequence number|behind table next-row-id|to unknown snapshot/;
const METADATA_FILE = /[^\s'"]+\.metadata\.json(?:\.gz)?/;
/** Statuses of a busy server. They do not mean a damaged file, even if the message names one. */
const BUSY = new Set([408, 429, 502, 503, 504]);

/** With any other status, a proxy may have given up on a request that went on to succeed. */
export function certainlyRefused(status: number): boolean {
  return [301, 302, 307, 308].includes(status) || (status >= 400 && status < 499 && status !== 408);
}

function locationIn({ status, body }: HttpReply): string | undefined {
  const location = status === 200 ? textAt(body, 'metadata-location') : undefined;
  return location && normalise(location);
}

function tableIn(reply: HttpReply, location: string): Promise<LoadedTable> {
  return placeTable(location, checkOutline(member(reply.body, 'metadata'), location));
}

export class RestPointer implements TablePointer {
  readonly address: TableAddress;
  readonly name: string;
  readonly #route: RestPath;
  #polled: { location: string; etag?: string } | undefined;
  #loaded: LoadedTable | undefined;

  constructor(
    private readonly client: RestClient,
    private readonly identifier: TableIdentifier,
  ) {
    this.address = addressOf(client.reference, identifier);
    this.name = identifier.name;
    this.#route = ['namespaces', identifier.namespace, 'tables', identifier.name];
  }

  /** Asks for the least that the protocol offers: no old snapshots, and nothing if unchanged. */
  async currentLocation({ signal }: Pick<Partial<Task>, 'signal'>): Promise<string> {
    const polled = this.#polled;
    const headers = polled?.etag ? { 'if-none-match': polled.etag } : undefined;
    const query = { snapshots: 'refs' };
    const reply = await this.client.get(this.#route, { query, headers, signal });
    if (polled && reply.status === 304) return polled.location;
    this.#polled = { location: this.#requireLocation(reply), etag: reply.headers.etag };
    return this.#polled.location;
  }

  async load(task: Pick<Partial<Task>, 'signal'>): Promise<LoadedTable> {
    const known = this.#loaded;
    if (known && known.metadataLocation === (await this.currentLocation(task))) return known;
    const query = { snapshots: 'all' };
    const reply = await this.client.get(this.#route, { query, signal: task.signal });
    const table = await tableIn(reply, this.#requireLocation(reply));
    if (this.#loaded?.metadataLocation !== table.metadataLocation) this.#loaded = table;
    return this.#loaded;
  }

  /** The protocol has no way to ask for earlier metadata. */
  loadLastGood(): Promise<null> {
    return Promise.resolve(null);
  }

  async commit(request: CommitRequest): Promise<SwapOutcome> {
    const base = await this.load({});
    refuse(base.readOnly);
    await this.client.context.storage.requireWritable?.(base.metadataLocation);
    const change = { identifier: this.identifier, ...request };
    const joined = sendInTransaction(this.client, change);
    const reply = await (joined ?? this.client.post(this.#route, change));
    if (reply instanceof NoReply) return this.#unknown(reply.message);
    const reason = this.client.reasonOf(reply);
    if (reply.status === 409 || (reply.status === 400 && STALE_SNAPSHOT.test(reason))) {
      return { outcome: 'conflicted', message: `The catalog refused the commit with ${reason}.` };
    }
    if (certainlyRefused(reply.status)) {
      throw this.client.refusal(`commit to ${this.address.table}`, reply);
    }
    if (joined && reply.status === 204) {
      return this.load({}).then(
        (table) => ({ outcome: 'committed', table }),
        () => this.#unknown('it took the transaction, but the table could not be read afterwards'),
      );
    }
    const location = locationIn(reply);
    if (!location) return this.#unknown(reason);
    try {
      return { outcome: 'committed', table: await tableIn(reply, location) };
    } catch {
      return this.#unknown('its reply held no metadata');
    }
  }

  #unknown(reason: string): SwapOutcome {
    const message = `The catalog ${this.client.reference} did not confirm the commit: ${reason}.`;
    return { outcome: 'unknown', message };
  }

  /** Passes storage the settings and vended credentials that came with the loaded table. */
  #grant({ body }: HttpReply, metadataLocation: string): void {
    const { client } = this;
    const renew = async () => {
      const reply = await client.get(this.#route, { query: { snapshots: 'refs' } });
      return vendedProperties(reply.body, this.#requireLocation(reply));
    };
    client.context.storage.grant?.({
      catalog: client.reference,
      location: vendedFolder(body, metadataLocation),
      configured: client.properties,
      vended: { properties: vendedProperties(body, metadataLocation), renew },
    });
  }

  #requireLocation(reply: HttpReply): string {
    const location = locationIn(reply);
    if (location) {
      this.#grant(reply, location);
      return location;
    }
    const refusal = this.client.refusal(`load ${this.address.table}`, reply);
    const file = METADATA_FILE.exec(this.client.reasonOf(reply))?.[0];
    if (file && refusal.code !== 'access-denied' && !BUSY.has(reply.status)) {
      throw new LakewrightError('broken-table', refusal.message, {
        path: normalise(file),
        hint: "Bring the file back from a backup. The table's folder opens without the catalog.",
      });
    }
    throw reply.status === 404 ? noSuchTable(this.client.reference, this.identifier) : refusal;
  }
}

function textsIn(config: Json | undefined): CatalogProperties {
  const names = isJsonObject(config) ? Object.keys(config) : [];
  return Object.fromEntries(names.map((name) => [name, textAt(config, name)]));
}

/** A loaded table's storage settings. Of its credentials, those with the longest prefix apply. */
function vendedProperties(body: Json | undefined, metadataLocation: string): CatalogProperties {
  const prefixOf = (credential: Json) => textAt(credential, 'prefix') ?? '';
  const [nearest] = listAt(body, 'storage-credentials')
    .filter((credential) => metadataLocation.startsWith(prefixOf(credential)))
    .sort((left, right) => prefixOf(right).length - prefixOf(left).length);
  return { ...textsIn(member(body, 'config')), ...textsIn(member(nearest, 'config')) };
}

/** The folder that vended credentials cover, by the catalog's word and not the file's content. */
function vendedFolder(body: Json | undefined, metadataLocation: string): string {
  const declared = normalise(textAt(member(body, 'metadata'), 'location') ?? '');
  return declared && isInside(declared, metadataLocation) ? declared : parentOf(metadataLocation);
}
