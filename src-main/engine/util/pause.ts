import { setImmediate } from 'node:timers/promises';
import type { Task } from './task';

const SLICE_MS = 10;

let sliceStart = performance.now();

/**
 * For long loops that may never wait on I/O. Other calls, and the message that cancels this one,
 * only arrive when the event loop gets a turn, and awaiting a settled promise gives it none.
 */
export async function pause({ signal }: Pick<Task, 'signal'>): Promise<void> {
  if (performance.now() - sliceStart >= SLICE_MS) {
    await setImmediate();
    sliceStart = performance.now();
  }
  signal.throwIfAborted();
}
