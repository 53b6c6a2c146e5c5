import fc from 'fast-check';
import { appendFileSync } from 'node:fs';
import { inspect } from 'node:util';
import { expect, test } from 'vitest';
import { LakewrightError, messageOf } from '../../src-main/contract/errors';

const TIMES = Number(process.env.LAKEWRIGHT_FUZZ ?? 1);
const SEED = Number(process.env.LAKEWRIGHT_FUZZ_SEED ?? 9);
/** A file that gets each case before it runs, for finding one that hangs or ends the process. */
const TRACE = process.env.LAKEWRIGHT_FUZZ_TRACE;

/** The words of a bug, which are no better for having been wrapped in a refusal. */
const LEAKED =
  /Cannot read properties|is not (a function|iterable)|undefined|\[object Object\]|call stack|Invalid (time value|array|typed array|string length)|Cannot (convert|mix|destructure)|Received |outside (of )?(buffer|the) bounds|(Binder|Parser|INTERNAL|Catalog) Error/;

function faultOf(error: unknown): string | null {
  const isRefusal = error instanceof LakewrightError && error.code !== 'internal';
  if (isRefusal && !LEAKED.test(error.message)) return null;
  let cause = error as Error;
  while (cause.cause instanceof Error) cause = cause.cause;
  const frames = cause.stack?.match(/src-main\/[^\s)]+/g)?.slice(0, 3) ?? [];
  return `${messageOf(error).slice(0, 300)}\n  at ${frames.join(' < ')}`;
}

/** Gives the value, or undefined where the input was refused. */
export type Attempt = <T>(work: () => T | Promise<T>) => Promise<T | undefined>;

/**
 * Tries seeded cases, in which every attempt must give a value or a clear refusal. It goes on past
 * a fault and reports one case of each kind, so that one long run shows them all.
 */
export function fuzz<Case>(
  name: string,
  runs: number,
  cases: fc.Arbitrary<Case>,
  prepare: () => Promise<(input: Case, attempt: Attempt) => Promise<unknown>>,
) {
  test(name, { timeout: 240_000 * TIMES }, async () => {
    const check = await prepare();
    const faults = new Map<string, string>();
    let values = 0;
    for (const input of fc.sample(cases, { numRuns: Math.ceil(runs * TIMES), seed: SEED })) {
      const shown = () => inspect(input, { depth: 5, breakLength: Infinity, compact: true });
      if (TRACE) appendFileSync(TRACE, `${name}: ${shown()}\n`);
      const attempt: Attempt = async (work) => {
        try {
          const value = await work();
          values++;
          return value;
        } catch (error) {
          const fault = faultOf(error);
          const kind = /\n {2}at (\S+)[^\n]*$/.exec(fault ?? '')?.[1] ?? fault?.slice(0, 40);
          if (kind && !faults.has(kind)) {
            faults.set(kind, `${fault}\n  for ${shown()}`);
            if (TRACE) appendFileSync(TRACE, `FAULT ${faults.get(kind)}\n`);
          }
          return undefined;
        }
      };
      await check(input, attempt);
    }
    expect.soft(faults.size, `\n${[...faults.values()].join('\n\n')}\n`).toBe(0);
    // Otherwise the seeds have gone stale, and the cases stop at the first check.
    expect(values).toBeGreaterThan(0);
  });
}

/** For parsers that say why in a plain error, which their callers turn into a refusal. */
export async function withReason<T>(parse: () => T | Promise<T>): Promise<T> {
  try {
    return await parse();
  } catch (cause) {
    if (!(cause instanceof SyntaxError) && (cause as Error).constructor !== Error) throw cause;
    throw new LakewrightError('broken-table', messageOf(cause), { cause });
  }
}
