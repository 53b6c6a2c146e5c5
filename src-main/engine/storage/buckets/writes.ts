import { randomUUID } from 'node:crypto';
import { LakewrightError, unsafe } from '../../../contract/errors';
import { mapBounded } from '../../util/concurrency';
import { LocalStorage } from '../local';
import type { Content, WriteCondition, WriteResult } from '../storage';
import type { RequestAttempt, Driver, PutRequest } from './driver';
import { faultAs, isFault } from './faults';
import { backOff, isPassing, TRIES, type Requests } from './requests';

const MIB = 2 ** 20;
const PART_BYTES = 8 * MIB;
const MAX_PARTS = 10_000;
const PARTS_AT_ONCE = 4;
const UPLOAD_TRIES = 3;
/** Iceberg's readers reject times that run backwards by more than this. */
const TOLERATED_SKEW_MS = 60_000;

const disk = new LocalStorage();

interface LocalFile {
  path: string;
  size: number;
}

async function ownerOf(requests: Requests, key: string, mark: string) {
  try {
    const head = await requests.retried((driver, attempt) => driver.head(key, undefined, attempt));
    return head.mark === mark ? 'us' : 'other';
  } catch (error) {
    return isFault(error, 'absent') ? 'nobody' : 'unknown';
  }
}

/**
 * Sends the request that creates an object. After a failure that may have been carried out, it
 * checks the object before sending again. Every try has the same key, condition and mark, so at
 * most one lands, and one that lands late is recognised as ours.
 */
async function publish(
  requests: Requests,
  key: string,
  { ifAbsent, mark }: PutRequest,
  send: (driver: Driver, attempt: RequestAttempt) => Promise<void>,
  uploadBytes: number,
): Promise<WriteResult> {
  let mayLand = false;
  for (let tries = 1; ; tries++) {
    try {
      await requests.once(send, { uploadBytes });
      return 'written';
    } catch (error) {
      const isTaken = isFault(error, 'taken');
      mayLand ||= isFault(error, 'dropped', 'server');
      if (!mayLand && !isTaken && !isPassing(error)) throw error;
      // Even a refusal is checked: a gateway may have resent a request that had succeeded.
      const owner = await ownerOf(requests, key, mark);
      if (owner === 'us') return 'written';
      if (owner === 'other' && ifAbsent) return 'exists';
      if (owner === 'unknown' && (mayLand || isTaken)) return 'unknown';
      if (isTaken && ifAbsent) return mayLand ? 'unknown' : 'exists';
      if (!isPassing(error) || tries === TRIES || owner === 'unknown') {
        if (mayLand) return 'unknown';
        throw error;
      }
    }
    await backOff(tries);
  }
}

async function uploadInParts(
  requests: Requests,
  key: string,
  { path, size }: LocalFile,
  request: PutRequest,
): Promise<WriteResult> {
  // Some stores that honour the condition on a put ignore it on the last step of an upload.
  if (request.ifAbsent) {
    const head = await requests
      .retried((driver, attempt) => driver.head(key, undefined, attempt))
      .catch(faultAs(null, 'absent'));
    if (head) return head.mark === request.mark ? 'written' : 'exists';
  }
  const length = Math.max(PART_BYTES, Math.ceil(size / MAX_PARTS / MIB) * MIB);
  const offsets = Array.from({ length: Math.ceil(size / length) }, (_, part) => part * length);
  const upload = await requests.retried((driver, attempt) =>
    driver.startUpload(key, { ...request, size, partBytes: length }, attempt),
  );
  const sendPart = async (offset: number, index: number) => {
    const bytes = await disk.read(path, { offset, length });
    await requests.retried((_, attempt) => upload.sendPart(index, bytes, attempt), {
      uploadBytes: length,
    });
  };
  let result: WriteResult | undefined;
  try {
    await mapBounded(offsets, sendPart, upload.isSequential ? 1 : PARTS_AT_ONCE);
    result = await publish(requests, key, request, (_, attempt) => upload.finish(attempt), length);
    return result;
  } finally {
    // Parts that are left behind are billed, and no listing shows them.
    if (result !== 'written' && result !== 'unknown')
      await requests.once((_, attempt) => upload.abandon(attempt)).catch(() => undefined);
  }
}

/** Starts again for as long as the store gives the upload up. */
async function uploadFile(
  requests: Requests,
  key: string,
  file: LocalFile,
  request: PutRequest,
): Promise<WriteResult> {
  for (let tries = 1; ; tries++) {
    try {
      return await uploadInParts(requests, key, file, request);
    } catch (error) {
      // A store may also test the condition before the last step.
      if (request.ifAbsent && isFault(error, 'taken')) return 'exists';
      if (!isFault(error, 'upload-lost') || tries === UPLOAD_TRIES) throw error;
    }
    await backOff(tries);
  }
}

/** Bytes in memory, such as a commit, go in one put: the request that `requireSafeStore` tests. */
export async function writeObject(
  requests: Requests,
  key: string,
  content: Content,
  condition: WriteCondition,
): Promise<WriteResult> {
  const request = { ifAbsent: condition === 'create-if-absent', mark: randomUUID() };
  if (content instanceof Uint8Array) {
    const put = (driver: Driver, attempt: RequestAttempt) =>
      driver.put(key, content, request, attempt);
    return publish(requests, key, request, put, content.length);
  }
  const path = content.localFile;
  const size = (await disk.stat(path))?.size ?? 0;
  return size > 2 * PART_BYTES
    ? uploadFile(requests, key, { path, size }, request)
    : writeObject(requests, key, await disk.read(path), condition);
}

export async function deleteObject(requests: Requests, key: string): Promise<void> {
  await requests
    .retried((driver, attempt) => driver.delete(key, attempt))
    .catch(faultAs(undefined, 'absent'));
}

/**
 * Creates a scratch object twice. A store that allows it would let two commits take one version.
 * The only proof is the store's refusal of the second put. `writeObject` also says `exists` after
 * throttling or a server error, which is right only once the store has passed this test.
 */
async function honoursCondition(requests: Requests, key: string): Promise<boolean | undefined> {
  const bytes = Buffer.from('probe');
  const again = { ifAbsent: true, mark: randomUUID() };
  try {
    const first = await writeObject(requests, key, bytes, 'create-if-absent');
    // Nobody else knows the key, so a store that calls it taken cannot be believed.
    if (first !== 'written') return undefined;
    return await requests
      .retried((driver, attempt) => driver.put(key, bytes, again, attempt))
      .then(() => false, faultAs(true, 'taken'));
  } catch (error) {
    return faultAs(false, 'unsupported')(error);
  } finally {
    // Without the right to delete, the scratch object stays. Engines ignore its hidden name.
    await deleteObject(requests, key).catch(() => undefined);
  }
}

/** Tests conditional puts beside `key`, where credentials limited to one table can write. */
export async function requireSafeStore(
  requests: Requests,
  { key, root }: { key: string; root: string },
  now: () => number,
): Promise<void> {
  const scratch = key.replace(/[^/]*$/, `.lakewright-probe-${randomUUID()}`);
  const verdict = await honoursCondition(requests, scratch);
  if (verdict === undefined) {
    throw new LakewrightError(
      'storage-failed',
      `Cannot write to ${root}: the store did not confirm a trial write.`,
      {
        hint: 'Nothing was changed. Check the network and try again.',
      },
    );
  }
  if (!verdict) {
    throw unsafe(
      `Cannot write to ${root} safely: the store does not honour conditional puts.`,
      'A commit could overwrite another. Nothing was changed. Upgrade the store, or reach it without the proxy that drops the condition.',
    );
  }
  const lead = await requests.once((driver) => Promise.resolve(driver.clockLead));
  const skew = lead === undefined ? 0 : now() - performance.now() - lead;
  if (Math.abs(skew) > TOLERATED_SKEW_MS) {
    throw unsafe(
      `Cannot write to ${root}: this machine's clock is ${Math.round(Math.abs(skew) / 1000)} seconds ${skew > 0 ? 'ahead of' : 'behind'} the store's.`,
      'Wrong times can lock other engines out of a table. Correct the clock and try again.',
    );
  }
}
