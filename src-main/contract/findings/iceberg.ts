/** Findings in an Iceberg table's metadata. */
export const icebergCodes = [
  'metadata-missing',
  'metadata-torn',
  'manifest-list-missing',
  'manifest-list-torn',
  'manifest-missing',
  'manifest-torn',
  'version-hint-stale',
  'catalog-pointer-stale',
  'file-listed-twice',
  'spec-source-dropped',
  'table-moved',
] as const;
