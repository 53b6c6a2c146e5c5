import { z } from 'zod';
import { LakewrightError, toErrorData, type ErrorData } from '../errors';
import type { HostCommand } from '../host';
import type { CallOptions, Progress } from '../methods';

/** A call with its types erased, as it crosses a thread, a process or a socket. */
export type Send = (method: string, input: unknown, options?: CallOptions) => Promise<unknown>;

export const request = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('call'),
    id: z.string(),
    method: z.string(),
    input: z.unknown(),
  }),
  z.strictObject({ type: z.literal('cancel'), id: z.string() }),
]);
export type Request = z.infer<typeof request>;

export type Outcome = { type: 'result'; value: unknown } | { type: 'error'; error: ErrorData };
/** A call is answered by any amount of progress, then one outcome. */
export type Answer = { type: 'progress'; progress: Progress } | Outcome;
export type Reply = Answer & { id: string };

export const CANCELLED: Outcome = {
  type: 'error',
  error: { code: 'cancelled', message: 'Cancelled.' },
};

/** All that the preload script gives to the page, as `window.lakewright`. */
export interface Bridge {
  post(request: Request): void;
  onReply(listener: (reply: Reply) => void): void;
  onCommand(listener: (command: HostCommand) => void): () => void;
  pathOfFile(file: File): string;
}

/** Runs a call and reports all that comes of it. Never rejects. */
export async function answer(
  run: (options: CallOptions) => Promise<unknown>,
  signal: AbortSignal,
  report: (answer: Answer) => void,
): Promise<void> {
  try {
    const onProgress = (progress: Progress) => report({ type: 'progress', progress });
    report({ type: 'result', value: await run({ signal, onProgress }) });
  } catch (error) {
    report({ type: 'error', error: toErrorData(error) });
  }
}

export function valueOf(outcome: Outcome): unknown {
  if (outcome.type === 'error') throw LakewrightError.from(outcome.error);
  return outcome.value;
}
