// Starts the built app, and lets a test watch its engine's thread and bring faults about in it.
import { once } from 'node:events';
import { syncBuiltinESMExports } from 'node:module';
import { pathToFileURL } from 'node:url';
import threads from 'node:worker_threads';
import { beforeReads, fillDisk } from './disk.mjs';
import { grow, leak } from './leak.mjs';

const HEAP_MIB = 256;

if (threads.isMainThread) {
  /** Every call that an engine was sent, with its progress and its outcome once there are any. */
  const calls = new Map();
  /** To the latest thread. Unlike a broadcast, it keeps a message until the thread listens. */
  let port;
  globalThis.engine = {
    calls,
    ended: 0,
    async cause(...fault) {
      port.postMessage(fault);
      await once(port, 'message', { signal: AbortSignal.timeout(30_000) });
    },
  };
  threads.Worker = class extends threads.Worker {
    constructor(script, options) {
      const resourceLimits = { ...options.resourceLimits, maxOldGenerationSizeMb: HEAP_MIB };
      const { port1, port2: faultPort } = new threads.MessageChannel();
      super(new URL(import.meta.url), {
        workerData: { ...options.workerData, faultPort },
        transferList: [faultPort],
        resourceLimits,
        argv: [script],
      });
      port = port1;
      this.on('exit', () => globalThis.engine.ended++);
      this.on('message', ({ id, type, progress, error }) => {
        const news = progress ? { label: progress.label } : { outcome: error?.code ?? type };
        if (calls.has(id)) Object.assign(calls.get(id), news);
      });
    }

    postMessage(message) {
      if (message.type === 'call') calls.set(message.id, { method: message.method });
      if (message.type === 'cancel' && calls.has(message.id))
        calls.get(message.id).isStopped = true;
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
  const { faultPort } = threads.workerData;
  faultPort.on('message', ([fault, ...args]) => {
    faultPort.postMessage('heard');
    faults[fault](...args);
  });
  await import(pathToFileURL(process.argv.at(-1)).href);
}
