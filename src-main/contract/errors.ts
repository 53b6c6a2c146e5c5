import { hinted, type Hint, type Hinted } from './hints';

/** Each code, with the heading that the window gives it. */
export const errorTitles = {
  'invalid-input': 'That input is not valid',
  'invalid-expression': 'The filter is not valid',
  'not-found': 'Not found',
  'access-denied': 'Access denied',
  'outside-roots': 'Outside the served folders',
  'storage-failed': 'Storage failed',
  'not-a-table': 'No table here',
  'broken-table': 'The table is damaged',
  unsupported: 'Not supported',
  'version-unavailable': 'That version is not available',
  'files-missing': 'Files are missing',
  'read-only': 'The table is read-only',
  'unsafe-operation': 'Refused as unsafe',
  'cells-conflict': 'Later commits changed the same cells',
  'nothing-to-change': 'Nothing to change',
  'invalid-plan': 'The plan is not valid',
  'table-replaced': 'The table has been replaced',
  'query-refused': 'Query refused',
  'query-failed': 'The query failed',
  'catalog-failed': 'The catalog failed',
  cancelled: 'Cancelled',
  'engine-stopped': 'The engine stopped',
  internal: 'Something went wrong',
};
export type ErrorCode = keyof typeof errorTitles;

/** An error as the engine sends it to a front end: the cause, and what to do next. */
export interface ErrorData extends Hinted {
  code: ErrorCode;
  message: string;
  /** The file at fault. */
  path?: string;
  /** Where in a typed expression or query the fault lies, in UTF-16 units. */
  position?: number;
}

export const OUT_OF_MEMORY: ErrorData = {
  code: 'engine-stopped',
  message: 'Lakewright ran out of memory, and stopped the work.',
  hint: 'Ask for less at a time, with a filter or a limit, and try again.',
};

type ErrorDetails = Pick<ErrorData, 'path' | 'position'> & {
  hint?: Hint;
  cause?: unknown;
};

/** A refusal that the user can act on. Anything else that is thrown is a bug. */
export class LakewrightError extends Error {
  override readonly name = 'LakewrightError';
  readonly data: ErrorData;

  constructor(code: ErrorCode, message: string, { hint, cause, ...details }: ErrorDetails = {}) {
    super(message, { cause });
    this.data = { code, message, ...(hint !== undefined && hinted(hint)), ...details };
  }

  get code(): ErrorCode {
    return this.data.code;
  }

  static from({ code, message, hint, hintParts, ...details }: ErrorData): LakewrightError {
    // A caller may have replaced the text, and not the parts.
    const isCurrent = hintParts && hinted(hintParts).hint === hint;
    return new LakewrightError(code, message, { hint: isCurrent ? hintParts : hint, ...details });
  }
}

function errorWith(code: ErrorCode) {
  return (message: string, hint?: Hint, details?: Omit<ErrorDetails, 'hint'>) =>
    new LakewrightError(code, message, { hint, ...details });
}

export const brokenTable = errorWith('broken-table');
export const filesMissing = errorWith('files-missing');
export const invalidInput = errorWith('invalid-input');
export const notFound = errorWith('not-found');
export const nothingToChange = errorWith('nothing-to-change');
export const notSupported = errorWith('unsupported');
export const outsideRoots = errorWith('outside-roots');
export const planRefused = errorWith('invalid-plan');
export const unsafe = errorWith('unsafe-operation');
export const versionUnavailable = errorWith('version-unavailable');

export function refuse(reason: LakewrightError | ErrorData | null | undefined): void {
  if (reason instanceof LakewrightError) throw reason;
  if (reason) throw LakewrightError.from(reason);
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is LakewrightError {
  return error instanceof LakewrightError && codes.includes(error.code);
}

/** For `catch`: gives the fallback for an error with one of the codes, and rethrows any other. */
export function orElse<T>(fallback: T, ...codes: ErrorCode[]): (error: unknown) => T {
  return (error) => {
    if (hasCode(error, ...codes)) return fallback;
    throw error;
  };
}

/** Like `orElse`, for work that gives no promise. */
export function tryOr<T, F>(work: () => T, fallback: F, ...codes: ErrorCode[]): T | F {
  try {
    return work();
  } catch (error) {
    return orElse(fallback, ...codes)(error);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function toErrorData(error: unknown): ErrorData {
  if (error instanceof LakewrightError) return error.data;
  if (error instanceof Error && error.name === 'AbortError') {
    return { code: 'cancelled', message: 'Cancelled.' };
  }
  return {
    code: 'internal',
    message: messageOf(error),
    hint: 'This is a bug in Lakewright. Please report it with the steps that led here.',
  };
}
