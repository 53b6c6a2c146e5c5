import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { LakewrightError } from '../../src-main/contract/errors';
import { Caller } from '../../src-main/contract/transport/caller';
import { answerLine, readAnswers } from '../../src-main/contract/transport/lines';
import type { Send } from '../../src-main/contract/transport/messages';
import { Responder } from '../../src-main/ipc/responder';
import { windowApi } from '../../src-main/ipc/window-api';

function connect(send: Send) {
  const later = (deliver: () => void) => void setImmediate(deliver);
  const caller: Caller = new Caller((request) =>
    later(() => responder.receive(structuredClone(request))),
  );
  const responder = new Responder(send, (reply) =>
    later(() => caller.receive(structuredClone(reply))),
  );
  return caller;
}

const aborted = (signal?: AbortSignal) =>
  new Promise((resolve) => signal?.addEventListener('abort', resolve));

describe('a message channel', () => {
  test('carries progress, then the result', async () => {
    const caller = connect(async (method, input, options) => {
      options?.onProgress?.({ label: 'Reading', fraction: 0.5 });
      return { method, input };
    });
    const seen: unknown[] = [];
    seen.push(await caller.send('m', 1, { onProgress: (progress) => seen.push(progress) }));
    expect(seen).toEqual([
      { label: 'Reading', fraction: 0.5 },
      { method: 'm', input: 1 },
    ]);
  });

  test('revives a refusal with all its facts, and calls anything else a bug', async () => {
    const refusal = new LakewrightError('broken-table', 'Torn.', { hint: 'Mend it.', path: '/t' });
    const caller = connect((method) =>
      Promise.reject(method === 'known' ? refusal : new TypeError('x')),
    );
    const error = await caller.send('known', {}).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(LakewrightError);
    expect(error).toHaveProperty('data', refusal.data);
    await expect(caller.send('other', {})).rejects.toHaveProperty('code', 'internal');
  });

  test('cancels a call, and still delivers the result of one that finishes anyway', async () => {
    const caller = connect(async (method, _, options) => {
      await aborted(options?.signal);
      if (method !== 'plan.apply') options?.signal?.throwIfAborted();
      return 'committed';
    });
    const controller = new AbortController();
    const calls = ['rows.page', 'plan.apply'].map((method) => caller.send(method, {}, controller));
    controller.abort();
    expect(await Promise.allSettled(calls)).toMatchObject([
      { reason: { code: 'cancelled' } },
      { value: 'committed' },
    ]);
  });
});

test('answers over HTTP survive any bytes, any text and any chunking', async () => {
  const value = fc.record({
    arrow: fc.uint8Array({ maxLength: 20_000, size: 'max' }),
    properties: fc.record({ $bytes: fc.string({ unit: 'binary' }) }, { noNullPrototype: true }),
  });
  await fc.assert(
    fc.asyncProperty(
      fc.array(value, { maxLength: 3 }),
      fc.integer({ min: 7, max: 9000 }),
      async (values, size) => {
        const sent = values.map((value) => ({ type: 'result' as const, value }));
        const bytes = new TextEncoder().encode(sent.map(answerLine).join(''));
        const body = new ReadableStream({
          start(stream) {
            for (let at = 0; at < bytes.length; at += size)
              stream.enqueue(bytes.slice(at, at + size));
            stream.close();
          },
        });
        const received = [];
        for await (const answer of readAnswers(body)) received.push(answer);
        expect(received).toEqual(sent);
      },
    ),
    { seed: 1, numRuns: 30 },
  );
});

describe("a window's API", () => {
  const api = windowApi(async (method) => method, { 'shell.saveSettings': async () => null });

  test('reaches the service and the shell', async () => {
    expect(await api('table.info', {})).toBe('table.info');
    expect(await api('shell.saveSettings', { theme: 'dark' })).toBeNull();
  });

  test.each([
    'demo.create',
    'rows.export',
    'plan.save',
    'plan.load',
    'shell.chooseFolder',
    'constructor',
  ])('does not reach %s', (method) =>
    expect(api(method, {})).rejects.toThrow(`A window cannot call ${method}.`),
  );

  test.each([{ theme: 'blue' }, { window: null }, null])('refuses the settings %j', (input) =>
    expect(api('shell.saveSettings', input)).rejects.toHaveProperty('code', 'invalid-input'),
  );
});
