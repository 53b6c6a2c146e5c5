import { parentPort, workerData } from 'node:worker_threads';
import { messageOf, type ErrorData } from '../contract/errors';
import type { Send } from '../contract/transport/messages';
import { createService } from '../service';
import { CLOSE, type EngineMessage, type EngineOptions } from './engine-thread';
import { offeredKeychain } from './keychain-channel';
import { Responder } from './responder';

const post = (message: EngineMessage) => parentPort?.postMessage(message);

const { hasKeychain, ...options } = workerData as EngineOptions;
const service = createService({
  ...options,
  keychain: hasKeychain ? offeredKeychain() : undefined,
  onHalt: (reason: ErrorData) => post({ type: 'halted', reason }),
});
const responder = new Responder(service.call as Send, post);

/** A thread that ends while DuckDB is at work takes the whole process with it. */
async function stop(): Promise<void> {
  await Promise.allSettled([responder.cancelAll(), service.close()]);
  process.exit();
}

function halt(error: unknown): void {
  console.error(error);
  service.halt({
    code: 'engine-stopped',
    message: `The engine stopped because of a bug in Lakewright (${messageOf(error)}).`,
    hint: 'Try again: it restarts by itself.',
  });
}

let stopping: Promise<void> | undefined;
parentPort?.on('message', (message) => {
  // A halted thread is told again when the app quits.
  if (message === CLOSE) stopping ??= stop();
  else responder.receive(message);
});
process.on('uncaughtException', halt);
process.on('unhandledRejection', halt);
