import { z } from 'zod';
import type { StoreSecrets } from '../../../contract/stores';
import type { GcsSettings } from '../../../contract/stores/gcs';
import type { Entry, ObjectVersion } from '../storage';
import {
  fileEntry,
  MARK,
  type Driver,
  type GetRequest,
  type ListPage,
  type ListRequest,
  type ObjectHead,
  type PutRequest,
  type RequestAttempt,
  type Upload,
  type UploadRequest,
} from './driver';
import { RequestFault } from './faults';
import {
  GcsClient,
  jsonOf,
  requireSuccess,
  textOf,
  type GcsReply,
  type GcsRequest,
} from './gcs-client';
import { signInToGoogle } from './gcs-sign-in';
import { putObject, startResumableUpload } from './gcs-uploads';

const digits = z.string().regex(/^\d+$/);
const object = z.object({
  name: z.string(),
  size: digits,
  generation: digits,
  updated: z.iso.datetime({ offset: true }),
  /** Set once it is no longer the live version. */
  timeDeleted: z.string().optional(),
  metadata: z.record(z.string(), z.string()).nullish(),
});
/** Any JSON would pass for a listing of nothing, but for `kind`. */
const objectPage = z.object({
  kind: z.literal('storage#objects'),
  items: z.array(object).default([]),
  prefixes: z.array(z.string()).default([]),
  nextPageToken: z.string().optional(),
});
const PAGE_FIELDS = 'kind,prefixes,nextPageToken,items(name,size,generation,updated,timeDeleted)';
const bucketPage = z.object({
  kind: z.literal('storage#buckets'),
  items: z.array(z.object({ name: z.string() })).default([]),
  nextPageToken: z.string().optional(),
});

/** The generation is the tag, since an ETag also changes with the object's metadata. */
function entryOf({ size, updated, generation }: z.infer<typeof object>): Entry {
  return fileEntry(Number(size), new Date(updated), generation);
}

function parsed<T>(schema: z.ZodType<T>, reply: GcsReply): T {
  const value = jsonOf(schema, reply);
  if (value === undefined) throw new RequestFault('refused', "the reply is not Cloud Storage's");
  return value;
}

/** Speaks the JSON API. An object's versions are its generations. */
export class GcsDriver implements Driver {
  private constructor(
    private readonly client: GcsClient,
    private readonly bucket: string,
  ) {}

  static async open(settings: GcsSettings, secrets: StoreSecrets, bucket: string) {
    return new GcsDriver(new GcsClient(settings, await signInToGoogle(settings, secrets)), bucket);
  }

  get clockLead(): number | undefined {
    return this.client.clockLead;
  }

  async buckets(attempt: RequestAttempt): Promise<string[]> {
    const { project } = this.client;
    if (project === undefined) throw new RequestFault('no-project');
    const names: string[] = [];
    let pageToken: string | undefined;
    do {
      const request = { path: '/storage/v1/b', query: { project, pageToken } };
      const page = parsed(bucketPage, requireSuccess(await this.client.send(request, attempt)));
      names.push(...page.items.map(({ name }) => name));
      pageToken = page.nextPageToken;
    } while (pageToken);
    return names;
  }

  async head(
    key: string,
    version: string | undefined,
    attempt: RequestAttempt,
  ): Promise<ObjectHead> {
    const found = parsed(
      object,
      await this.#send(key, { query: { generation: version } }, attempt),
    );
    return { entry: entryOf(found), mark: found.metadata?.[MARK] };
  }

  async list(
    { prefix, after, token, limit }: ListRequest,
    attempt: RequestAttempt,
  ): Promise<ListPage> {
    const { items, prefixes, nextPageToken } = await this.#page(
      { prefix, delimiter: '/', startOffset: after, pageToken: token, maxResults: limit },
      attempt,
    );
    return {
      files: items.map((item) => ({ key: item.name, entry: entryOf(item) })),
      folders: prefixes,
      next: nextPageToken === '' ? undefined : nextPageToken,
    };
  }

  async versions(key: string, attempt: RequestAttempt): Promise<ObjectVersion[]> {
    const found: ObjectVersion[] = [];
    let pageToken: string | undefined;
    do {
      const page = await this.#page({ prefix: key, versions: 'true', pageToken }, attempt);
      const own = page.items.filter(({ name }) => name === key);
      for (const item of own) {
        const { size, modified, tag } = entryOf(item);
        found.push({ id: item.generation, size, modified, tag, isCurrent: !item.timeDeleted });
      }
      // The key sorts before every other name that starts with it.
      pageToken = own.length === page.items.length ? page.nextPageToken : undefined;
    } while (pageToken);
    // A bucket with no versioning still lists the live object.
    if (found.every(({ isCurrent }) => isCurrent)) return [];
    return found.sort((left, right) => (BigInt(left.id) < BigInt(right.id) ? 1 : -1));
  }

  async get(
    key: string,
    { range, version, tag }: GetRequest,
    attempt: RequestAttempt,
  ): Promise<Uint8Array> {
    const request = {
      query: { alt: 'media', generation: version },
      headers: { range: range && `bytes=${range.offset}-${range.offset + range.length - 1}` },
    };
    const { status, headers, body } = await this.#send(key, request, attempt);
    const generation = headers['x-goog-generation'];
    if (generation === undefined)
      throw new RequestFault('refused', "the reply is not Cloud Storage's");
    if (tag && generation !== tag) throw new RequestFault('changed');
    if (!range) return body;
    // The store unzips such an object as it sends it, so its listed size is not its content's.
    if (headers['x-goog-stored-content-encoding'] === 'gzip')
      throw new RequestFault('unsupported', 'the object is stored with Content-Encoding: gzip');
    // HTTP lets a server ignore the range and send everything.
    return status === 206 ? body : body.subarray(range.offset, range.offset + range.length);
  }

  put(key: string, bytes: Uint8Array, request: PutRequest, attempt: RequestAttempt): Promise<void> {
    return putObject(this.client, { bucket: this.bucket, key }, bytes, request, attempt);
  }

  startUpload(key: string, request: UploadRequest, attempt: RequestAttempt): Promise<Upload> {
    return startResumableUpload(this.client, { bucket: this.bucket, key }, request, attempt);
  }

  async delete(key: string, attempt: RequestAttempt): Promise<void> {
    await this.#send(key, { method: 'DELETE' }, attempt);
  }

  close(): void {
    this.client.close();
  }

  async #page(query: GcsRequest['query'], attempt: RequestAttempt) {
    const path = `/storage/v1/b/${this.bucket}/o`;
    const reply = await this.client.send(
      { path, query: { ...query, fields: PAGE_FIELDS } },
      attempt,
    );
    return parsed(objectPage, requireSuccess(reply, { notFound: 'no-bucket' }));
  }

  async #send(
    key: string,
    request: Omit<GcsRequest, 'path'>,
    attempt: RequestAttempt,
  ): Promise<GcsReply> {
    const path = `/storage/v1/b/${this.bucket}/o/${encodeURIComponent(key)}`;
    const reply = await this.client.send({ ...request, path }, attempt);
    if (reply.status !== 404) return requireSuccess(reply);
    if (textOf(reply).includes('No such object')) throw new RequestFault('absent');
    // A missing bucket and a wrong endpoint give the same status, so a listing has to confirm it.
    const { items } = await this.#page({ prefix: key, maxResults: 1 }, attempt);
    const isThere = items[0]?.name === key && request.query?.generation === undefined;
    throw new RequestFault(isThere ? 'contended' : 'absent');
  }
}
