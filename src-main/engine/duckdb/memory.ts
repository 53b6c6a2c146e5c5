import { totalmem } from 'node:os';
import { LIMITS } from '../util/limits';

/** The most bytes that one database may take. */
export function memoryShare(): number {
  // A container may have less than its machine.
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return Math.floor(memory * LIMITS.memoryShare);
}
