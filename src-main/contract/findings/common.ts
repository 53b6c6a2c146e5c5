/** Findings in either format. */
export const commonCodes = [
  'metadata-invalid',
  'data-file-missing',
  'data-file-torn',
  'data-file-size',
  'data-file-types',
  'delete-file-missing',
  'delete-file-torn',
  'repair-interrupted',
  'history-lost',
  'orphan-files',
  'small-files',
] as const;
