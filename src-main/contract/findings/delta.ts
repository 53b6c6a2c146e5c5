/** Findings in a Delta table's log. */
export const deltaCodes = [
  'commit-empty',
  'commit-torn',
  'commit-short',
  'commit-missing',
  'checkpoint-corrupt',
  'checkpoint-short',
  'checkpoint-incomplete',
  'sidecar-damaged',
  'last-checkpoint-invalid',
  'checksum-stale',
  'log-compaction-corrupt',
  'protocol-invalid',
  'columns-clash',
  'log-long',
] as const;
