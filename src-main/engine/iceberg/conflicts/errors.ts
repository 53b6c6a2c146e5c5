import { errorsOf, type ErrorPattern, type WinnerClues } from '../../model/conflict-checker';

/** PyIceberg has taken most of its wording from the Java library. */
export const ICEBERG_ERRORS: ErrorPattern[] = [
  ...errorsOf('PyIceberg', [
    [/Added data files were found matching/, 'data-added'],
    [/Deleted data files were found matching|Data files were concurrently deleted/, 'both-removed'],
    [/Table has been updated by another process/, 'table-moved-on'],
  ]),
  ...errorsOf('Spark', [
    [/Found conflicting files that can contain/, 'data-added'],
    [/Found conflicting deleted files|missing data files/, 'both-removed'],
    [/new position delete for replaced|concurrently added DV/, 'rows-deleted'],
    [
      /stale table metadata|metadata location .{0,600}? (has changed|is not same)/i,
      'table-moved-on',
    ],
    [/Version \d+ already exists: /, 'table-moved-on'],
  ]),
  ...errorsOf('Spark or PyIceberg', [
    [/Missing required files to delete/, 'both-removed'],
    [/new conflicting delete files|new delete for replaced? data file/, 'rows-deleted'],
    [/Requirement failed: (current schema|last assigned|default)/, 'metadata-changed'],
    [/Cannot determine history|Cannot find starting snapshot/, 'history-gone'],
    [/Requirement failed: (branch|tag|SnapshotRefType)|CommitFailedException/i, 'table-moved-on'],
  ]),
];

/** A traceback has one failed requirement for each try. */
export function icebergClues(error: string): WinnerClues {
  const moves = [
    ...error.matchAll(/has changed: expected id (-?\d+)(?:(?:, found| !=) (-?\d+))?/g),
  ];
  return {
    versions: /for snapshots [{[]([-\d, ]+)/.exec(error)?.[1]?.match(/-?\d+/g) ?? [],
    after: moves[0]?.[1],
    until: moves.at(-1)?.[2],
  };
}
