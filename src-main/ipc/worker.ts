import { parentPort, workerData } from 'node:worker_threads';
import type { Send } from '../contract/transport/messages';
import { createService } from '../service';
import { CLOSE, type EngineOptions } from './engine-thread';
import { offeredKeychain } from './keychain-channel';
import { Responder } from './responder';

const { hasKeychain, ...options } = workerData as EngineOptions;
const service = createService({
  ...options,
  keychain: hasKeychain ? offeredKeychain() : undefined,
});
const send: Send = (...call) => (service.call as Send)(...call);
const responder = new Responder(send, (reply) => parentPort?.postMessage(reply));

/** A thread that ends while DuckDB is at work takes the whole process with it. */
async function stop(code: number): Promise<void> {
  try {
    await Promise.all([responder.cancelAll(), service.close()]);
  } finally {
    process.exit(code);
  }
}

parentPort?.on('message', (message) => {
  if (message === CLOSE) void stop(0);
  else responder.receive(message);
});

process.on('uncaughtException', (error) => {
  console.error(error);
  void stop(1);
});
