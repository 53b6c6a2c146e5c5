import { z } from 'zod';
import { connectionFields, type SavedConnection } from '../../../contract/connections';
import { LakewrightError } from '../../../contract/errors';
import {
  accountOf,
  storeSecrets,
  takesSecrets,
  type StoreSecrets,
  type StoreSettings,
} from '../../../contract/stores';
import { notAnObject, StoredFile } from '../stored-file';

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

/** The server that secrets are bound to, so that an edit cannot send them elsewhere. */
export function audienceOf(store: StoreSettings): string {
  return JSON.stringify([store.kind, store.signIn, store.endpoint, accountOf(store)]);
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
  readonly #file: StoredFile | undefined;

  constructor(
    path: string | undefined,
    private readonly keychain: Keychain | undefined,
  ) {
    this.#file = path === undefined ? undefined : new StoredFile(path, FORMAT_VERSION);
  }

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
      const records = await change(await (this.#file ? this.#read() : this.all()));
      await this.#file?.write({ connections: records });
      this.#records = Promise.resolve(records);
    });
    this.#updating = updating.catch(() => undefined);
    return updating;
  }

  /** Keeps the secrets in memory, and returns them encrypted for the file, if a keychain can. */
  async seal(id: string, store: StoreSettings, secrets: StoreSecrets): Promise<string | undefined> {
    const contents = { audience: audienceOf(store), secrets };
    this.#unsealed.set(id, contents);
    return (await this.keychain?.seal(JSON.stringify(contents))) ?? undefined;
  }

  forgetSecrets(id: string): void {
    this.#unsealed.delete(id);
  }

  /** A connection's secrets, if available and entered for the same server as `store`. */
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
    const content = await this.#file?.read();
    if (!this.#file || !content) return [];
    const { path } = this.#file;
    const { data, error } = document.safeParse(content.json);
    if (data) return data.connections;
    // The error names the setting and not its value, which may be a secret.
    const place = error.issues[0]?.path.join('.');
    const cause = place ? `${place} is missing or not valid` : `it ${notAnObject(content)}`;
    throw new LakewrightError('invalid-input', `${path} is damaged: ${cause}.`, {
      path,
      hint: 'It has been left as it is. Correct it, or move it aside and add the connections again.',
    });
  }
}
