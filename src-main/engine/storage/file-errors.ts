import { LakewrightError, messageOf, type ErrorCode } from '../../contract/errors';
import { isUrl } from './locations';

type Explanation = [code: ErrorCode, reason: string, hint: string];

const ABSENT: Explanation = [
  'not-found',
  'it does not exist',
  'Check the path, and that its disk is mounted.',
];
const DENIED: Explanation = [
  'access-denied',
  'permission denied',
  'Check its permissions, or run as a user who has access.',
];
const FULL: Explanation = ['storage-failed', 'the disk is full', 'Free some space and try again.'];
const NO_SUCH_NAME: Explanation = [
  'storage-failed',
  'no file can have that name',
  'Check the path for a NUL character or an overlong name.',
];
const NOT_LOCAL: Explanation = [
  'unsupported',
  'this has to be a file on this machine',
  'Give a local path.',
];

const explanations: Partial<Record<string, Explanation>> = {
  ENOENT: ABSENT,
  ENOTDIR: ABSENT,
  EACCES: DENIED,
  EPERM: DENIED,
  ENOSPC: FULL,
  EDQUOT: FULL,
  EFBIG: [
    'storage-failed',
    'the file is larger than this disk or user may have',
    'Raise the limit on file size, or use another disk.',
  ],
  EROFS: ['access-denied', 'the disk is read-only', 'Mount it for writing.'],
  ENAMETOOLONG: NO_SUCH_NAME,
  // Node's own refusal of a path with NUL in it.
  ERR_INVALID_ARG_VALUE: NO_SUCH_NAME,
  EISDIR: ['invalid-input', 'it is a folder', 'Name a file instead.'],
};

export function systemCode(error: unknown): string {
  return (error as NodeJS.ErrnoException).code ?? '';
}

export function isAbsence(error: unknown): boolean {
  return explanations[systemCode(error)] === ABSENT;
}

export function isSystemError(error: unknown): error is NodeJS.ErrnoException {
  return error instanceof Error && 'syscall' in error;
}

/** A file system error in the user's terms. */
export function fileError(error: unknown, verb: string, path: string): LakewrightError {
  if (error instanceof LakewrightError) return error;
  const known = isAbsence(error) && isUrl(path) ? NOT_LOCAL : explanations[systemCode(error)];
  const [code, reason, hint] = known ?? [
    'storage-failed',
    messageOf(error),
    'Check the disk and try again.',
  ];
  return new LakewrightError(code, `Cannot ${verb} ${path}: ${reason}.`, {
    path,
    hint,
    cause: error,
  });
}

/** For `catch`: throws the error as `fileError` explains it. */
export function failedTo(verb: string, path: string): (error: unknown) => never {
  return (error) => {
    throw fileError(error, verb, path);
  };
}
