import { randomUUID } from 'node:crypto';
import type { BucketListing, SavedConnection } from '../../../contract/connections';
import { invalidInput, LakewrightError } from '../../../contract/errors';
import type { Input } from '../../../contract/methods';
import { bucketUrl, signInFields, takesSecrets, type StoreSecrets } from '../../../contract/stores';
import { childrenOf } from '../buckets/bucket';
import { RequestFault } from '../buckets/faults';
import { placeOf } from '../buckets/place';
import { join } from '../locations';
import { noSuchConnection, serves, type Connections } from './connections';
import { audienceOf, type ConnectionRecord } from './saved';

type Draft = Input<'connection.save'>;

export function describeConnection(
  connections: Connections,
  record: ConnectionRecord,
): SavedConnection {
  const { store, buckets, folder } = record;
  return {
    ...connections.statusOf(record),
    store,
    buckets,
    folder,
    secrets: connections.saved.whereSecretsAre(record),
    location: join(bucketUrl(store, buckets[0] ?? ''), folder ?? ''),
  };
}

async function secretsOf(
  { saved }: Connections,
  { id, store, secrets }: Pick<Draft, 'id' | 'store' | 'secrets'>,
): Promise<StoreSecrets> {
  if (!takesSecrets(store)) return {};
  const record = (await saved.all()).find((candidate) => candidate.id === id);
  const found = secrets ?? (record && (await saved.secretsFor(record, store)));
  const needed = signInFields(store)
    .flat()
    .filter(({ secret }) => secret === 'needed');
  if (found && needed.every(({ name }) => found[name as keyof StoreSecrets])) return found;
  throw new LakewrightError('invalid-input', 'The credentials are missing or incomplete.', {
    hint: record
      ? 'Enter them again. Saved ones go only to the endpoint that they were entered for.'
      : 'Enter them, or choose another way to sign in.',
  });
}

/** A URL must never come to mean two stores' tables. */
function requireDistinct({ name, store, buckets }: Draft, others: ConnectionRecord[]): void {
  for (const other of others) {
    if (other.name.toLowerCase() === name.trim().toLowerCase()) {
      throw invalidInput(
        `There is already a connection called "${other.name}".`,
        'Choose another name.',
      );
    }
    const shared = buckets.find((bucket) => serves(other, placeOf(bucketUrl(store, bucket))));
    if (shared !== undefined) {
      throw invalidInput(
        `The connection ${other.name} already has ${shared}.`,
        'A bucket belongs to one connection. Edit that one, or remove the bucket from it.',
      );
    }
  }
}

export async function saveConnection(
  connections: Connections,
  draft: Draft,
): Promise<SavedConnection> {
  const { saved } = connections;
  const { id = randomUUID(), name, colour, store, buckets, folder } = draft;
  const secrets = await secretsOf(connections, draft);
  const record: ConnectionRecord = {
    id,
    name: name.trim(),
    colour,
    store,
    buckets,
    folder,
    writersConfirmed: false,
  };
  await saved.update(async (records) => {
    const old = records.find((candidate) => candidate.id === id);
    if (!old && draft.id !== undefined) throw noSuchConnection(name);
    requireDistinct(
      draft,
      records.filter((other) => other !== old),
    );
    // The user's confirmation about other writers covered only those buckets in that store.
    if (
      old &&
      audienceOf(old.store) === audienceOf(store) &&
      buckets.every((bucket) => old.buckets.includes(bucket))
    )
      record.writersConfirmed = old.writersConfirmed;
    if (takesSecrets(store)) record.sealedSecrets = await saved.seal(id, store, secrets);
    else saved.forgetSecrets(id);
    return old ? records.map((each) => (each === old ? record : each)) : [...records, record];
  });
  connections.reset(id);
  return describeConnection(connections, record);
}

export async function removeConnection(connections: Connections, id: string): Promise<void> {
  await connections.saved.update((records) => records.filter((record) => record.id !== id));
  connections.saved.forgetSecrets(id);
  connections.reset(id);
}

export async function browse(
  connections: Connections,
  request: Input<'connection.browse'>,
  signal: AbortSignal,
): Promise<BucketListing> {
  const { store, bucket: name, folder = '' } = request;
  const location = name === undefined ? null : join(bucketUrl(store, name), folder);
  const bucket = connections.trial(store, await secretsOf(connections, request), name ?? '');
  try {
    if (location === null)
      return { location, folders: await bucket.siblings(signal), files: 0, hasMore: false };
    const { root, key } = placeOf(location);
    const page = await bucket.page(key, {}, signal);
    const children = childrenOf(root, key, [page]);
    const folders = children.filter(({ kind }) => kind === 'folder').map((child) => child.name);
    return {
      location,
      folders,
      files: children.length - folders.length,
      hasMore: page.next !== undefined,
    };
  } catch (error) {
    if (!(error instanceof RequestFault)) throw error;
    const { data } = error.explain('list', location ?? 'the buckets');
    const mayLackRight = location === null && error.kind === 'denied';
    const hint = mayLackRight
      ? "Many credentials may not list buckets. Enter a bucket's name and test again."
      : data.hint;
    throw LakewrightError.from({ ...data, hint });
  } finally {
    bucket.close();
  }
}
