/** For parsing what may be malformed, where the reason does not matter. Any error gives undefined. */
export function orUndefined<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
