/** For parsing what may be malformed, where the reason is irrelevant. Any error gives undefined. */
export function orUndefined<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
