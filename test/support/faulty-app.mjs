// Starts the built app, and lets a test watch its engine's thread and bring faults about in it.
import { syncBuiltinESMExports } from 'node:module';
import { pathToFileURL } from 'node:url';
import threads from 'node:worker_threads';
import { beforeReads, fillDisk } from './disk.mjs';
import { grow, leak } from './leak.mjs';

const HEAP_MIB = 256;
const channel = new threads.BroadcastChannel('faults').unref();

if (threads.isMainThread) {
  /** Every call that an engine was sent, with its progress and its outcome once there are any. */
  const calls = new Map();
  globalThis.engine = {
    calls,
    threads: 0,
    cause: (fault, ...args) =>
      new Promise((resolve) => {
        channel.onmessage = () => resolve();
        channel.postMessage([fault, ...args]);
      }),
  };
  threads.Worker = class extends threads.Worker {
    constructor(script, options) {
      const resourceLimits = { ...options.resourceLimits, maxOldGenerationSizeMb: HEAP_MIB };
      super(new URL(import.meta.url), { ...options, resourceLimits, argv: [script] });
      globalThis.engine.threads++;
      this.on('exit', () => globalThis.engine.threads--);
      this.on('message', ({ id, type, progress, error }) => {
        const news = progress ? { label: progress.label } : { outcome: error?.code ?? type };
        if (calls.has(id)) Object.assign(calls.get(id), news);
      });
    }

    postMessage(message) {
      if (message.type === 'call') calls.set(message.id, { method: message.method });
      super.postMessage(message);
    }
  };
  syncBuiltinESMExports();
  await import(pathToFileURL(process.env.FAULTY_APP).href);
} else {
  let undo = () => {};
  const faults = {
    mend() {
      undo();
      undo = () => {};
    },
    'full-disk': () => (undo = fillDisk().free),
    'stalled-disk'(folder) {
      const { promise, resolve } = Promise.withResolvers();
      const free = beforeReads(folder, () => promise);
      undo = () => (free(), resolve());
    },
    bug() {
      throw new TypeError('undefined is not a function');
    },
    leak: () => leak(HEAP_MIB),
    burst() {
      for (;;) grow();
    },
  };
  channel.onmessage = ({ data: [fault, ...args] }) => {
    channel.postMessage('heard');
    faults[fault](...args);
  };
  await import(pathToFileURL(process.argv.at(-1)).href);
}
