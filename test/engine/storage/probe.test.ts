import { describe, expect, test } from 'vitest';
import {
  RequestFault,
  replyFault,
  type FaultKind,
} from '../../../src-main/engine/storage/buckets/faults';
import { Requests } from '../../../src-main/engine/storage/buckets/requests';
import { requireSafeStore } from '../../../src-main/engine/storage/buckets/writes';

/** Probes a store whose puts fail as `faults` say, in turn. Null lets a put through. */
function probe(faults: (FaultKind | null)[], { honours }) {
  const marks = new Map();
  const driver = {
    async put(key, _bytes, { mark }) {
      const fault = faults.shift() ?? (honours && marks.has(key) ? 'taken' : null);
      if (fault) throw new RequestFault(fault);
      marks.set(key, mark);
    },
    async head(key) {
      if (!marks.has(key)) throw new RequestFault('absent');
      return { mark: marks.get(key) };
    },
    delete: async (key) => marks.delete(key),
  };
  const requests = Object.assign(new Requests(undefined, 'lake'), { once: (send) => send(driver) });
  return requireSafeStore(requests, { key: 'orders/a', root: 's3://lake' }, Date.now);
}

describe.each(['throttled', 'server', 'dropped', 'contended'] as const)('a %s put', (fault) => {
  test('is no proof that the store honours the condition', async () => {
    await expect(probe([null, fault], { honours: false })).rejects.toThrow('does not honour');
  });

  test('does not shut out a store that honours it', async () => {
    await expect(probe([fault, null, fault], { honours: true })).resolves.toBeUndefined();
  });
});

test('nor is a denial, or a store that calls a fresh key taken', async () => {
  await expect(probe([null, 'denied'], { honours: false })).rejects.toThrow('denied');
  await expect(probe(['taken', 'taken'], { honours: false })).rejects.toThrow('did not confirm');
});

test('a failing store never says that an object is absent or taken', () => {
  const known = { NoSuchKey: 'absent', BlobAlreadyExists: 'taken' } as const;
  expect(replyFault(404, 'NoSuchKey', known).kind).toBe('absent');
  expect(replyFault(500, 'NoSuchKey', known).kind).toBe('server');
  expect(replyFault(429, 'BlobAlreadyExists', known).kind).toBe('throttled');
});
