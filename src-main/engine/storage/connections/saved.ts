import { randomUUID } from 'node:crypto';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { z } from 'zod';
import {
  connectionFields,
  storeSecrets,
  takesSecrets,
  type SavedConnection,
  type StoreSecrets,
  type StoreSettings,
} from '../../../contract/connections';
import { hasCode, LakewrightError } from '../../../contract/errors';
import { decodeUserText } from '../../model/user-text';
import { fileError, LocalStorage } from '../local';

const FORMAT_VERSION = 1;

/** The operating system's secret store. */
export interface Keychain {
  /** Null where there is none that really encrypts. */
  seal(text: string): Promise<string | null>;
  open(sealed: string): Promise<string | null>;
}

const record = z.looseObject({
  id: z.string(),
  ...connectionFields,
  writersConfirmed: z.boolean(),
  sealedSecrets: z.string().optional(),
});
export type ConnectionRecord = z.infer<typeof record>;

const document = z.object({
  formatVersion: z.literal(FORMAT_VERSION),
  connections: z.array(record),
});
const envelope = z.object({ audience: z.string(), secrets: storeSecrets });
type Envelope = z.infer<typeof envelope>;

/** Where secrets are sent. They are bound to it, so that no edit can send them elsewhere. */
export function audienceOf(store: StoreSettings): string {
  const account = store.kind === 'azure' ? store.account : null;
  return JSON.stringify([store.kind, store.signIn, store.endpoint, account]);
}

function parseJson<T>(schema: z.ZodType<T>, text: string): T | undefined {
  try {
    return schema.safeParse(JSON.parse(text)).data;
  } catch {
    return undefined;
  }
}

/** The file of connections. A secret is written to it sealed by the keychain, or not at all. */
export class SavedConnections {
  #records: Promise<ConnectionRecord[]> | undefined;
  #updating: Promise<unknown> = Promise.resolve();
  readonly #unsealed = new Map<string, Envelope>();

  constructor(
    private readonly path: string | undefined,
    private readonly keychain: Keychain | undefined,
  ) {}

  all(): Promise<ConnectionRecord[]> {
    return (this.#records ??= this.#read().catch((error: unknown) => {
      this.#records = undefined;
      throw error;
    }));
  }

  /** `change` may throw, and then nothing is saved. */
  update(
    change: (records: ConnectionRecord[]) => ConnectionRecord[] | Promise<ConnectionRecord[]>,
  ): Promise<void> {
    const updating = this.#updating.then(async () => {
      const records = await change(await (this.path === undefined ? this.all() : this.#read()));
      await this.#write(records);
      this.#records = Promise.resolve(records);
    });
    this.#updating = updating.catch(() => undefined);
    return updating;
  }

  /** Keeps them in memory, and gives what may be written to the file. */
  async seal(id: string, store: StoreSettings, secrets: StoreSecrets): Promise<string | undefined> {
    const contents = { audience: audienceOf(store), secrets };
    this.#unsealed.set(id, contents);
    return (await this.keychain?.seal(JSON.stringify(contents))) ?? undefined;
  }

  forgetSecrets(id: string): void {
    this.#unsealed.delete(id);
  }

  /** A connection's secrets, if they are to be had and were entered for the same server as `store`. */
  async secretsFor(
    { id, sealedSecrets }: ConnectionRecord,
    store: StoreSettings,
  ): Promise<StoreSecrets | undefined> {
    const unseal = async () =>
      sealedSecrets && parseJson(envelope, (await this.keychain?.open(sealedSecrets)) ?? '');
    const contents = this.#unsealed.get(id) ?? (await unseal());
    return contents && contents.audience === audienceOf(store) ? contents.secrets : undefined;
  }

  whereSecretsAre({ id, store, sealedSecrets }: ConnectionRecord): SavedConnection['secrets'] {
    if (!takesSecrets(store)) return 'none';
    if (sealedSecrets !== undefined) return 'keychain';
    return this.#unsealed.has(id) ? 'memory' : 'missing';
  }

  async #read(): Promise<ConnectionRecord[]> {
    const { path } = this;
    if (path === undefined) return [];
    const bytes = await new LocalStorage().read(path).catch((error: unknown) => {
      if (hasCode(error, 'not-found')) return undefined;
      throw error;
    });
    if (!bytes) return [];
    const json = parseJson(z.unknown(), decodeUserText(bytes));
    const { data, error } = document.safeParse(json);
    if (data) return data.connections;
    // It names the place alone, since someone may have typed a secret there.
    const place = error.issues[0]?.path.join('.');
    const cause = place ? `${place} is missing or not valid` : 'it is not a JSON object';
    throw new LakewrightError(
      'invalid-input',
      `${path} is damaged, or is from a later Lakewright: ${cause}.`,
      {
        path,
        hint: 'It has been left as it is. Correct it, or move it aside and add the connections again.',
      },
    );
  }

  async #write(connections: ConnectionRecord[]): Promise<void> {
    const { path } = this;
    if (path === undefined) return;
    const draft = `${path}.${randomUUID()}.tmp`;
    const json = JSON.stringify({ formatVersion: FORMAT_VERSION, connections }, null, 2);
    try {
      await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      await writeFile(draft, `${json}\n`, { mode: 0o600, flush: true });
      await rename(draft, path);
    } catch (error) {
      await rm(draft, { force: true }).catch(() => undefined);
      throw fileError(error, 'write', path);
    }
  }
}
