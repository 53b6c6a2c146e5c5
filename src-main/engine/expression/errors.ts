import { hasCode, LakewrightError } from '../../contract/errors';

export function invalid(message: string, hint?: string, position?: number): LakewrightError {
  return new LakewrightError('invalid-expression', message, { hint, position });
}

/** For what Spark can do, and we cannot do with exactly the same result. */
export function unsupported(what: string, hint?: string, position?: number): LakewrightError {
  return invalid(
    `${what} is not supported in expressions.`,
    hint ?? 'Lakewright evaluates only what it can evaluate exactly as Spark does.',
    position,
  );
}

/** Gives a position to the refusals of code that knows only the tree. */
export function locatedAt<T>(position: number, build: () => T): T {
  try {
    return build();
  } catch (error) {
    if (!hasCode(error, 'invalid-expression') || error.data.position !== undefined) throw error;
    throw LakewrightError.from({ ...error.data, position });
  }
}
