import { z } from 'zod';
import { flag, option, repeatedOption } from './flags';
import type { Risk } from './plans';
import { rowSource, type RowSource } from './sources';
import { sql, zoned } from './sql';
import { formatNames, tableAddress } from './tables';

const text = z.string().min(1);

/** What the user wants of one of the files' columns. */
export const columnChoice = z.strictObject({
  /** As the files have it. */
  name: text,
  as: text.optional(),
  /** In Spark SQL. Only a new column has one, like `required`. */
  type: text.optional(),
  required: z.boolean().optional(),
  exclude: z.boolean().optional(),
});
export type ColumnChoice = z.infer<typeof columnChoice>;

const columns = z.array(columnChoice).optional();
const newTable = { format: z.enum(formatNames), properties: z.record(text, z.string()).optional() };

const importIntent = z.strictObject({
  kind: z.literal('import'),
  ...zoned,
  source: rowSource,
  columns,
  /** A predicate for the rows that the new ones replace; `true` for all. */
  replace: sql.optional(),
  addColumns: z.boolean().optional(),
});

const createIntent = z.strictObject({
  kind: z.literal('create'),
  ...zoned,
  ...newTable,
  source: rowSource,
  columns,
  partitioning: z.array(text).optional(),
});

const convertIntent = z.strictObject({
  kind: z.literal('convert'),
  ...newTable,
  /** For a catalog's table, the folder of Parquet files. Otherwise the table's address is that. */
  folder: text.optional(),
  /** Types for partition columns, whose folder names do not state one. */
  columns: z.array(columnChoice.pick({ name: true, type: true })).optional(),
  skipBadFiles: z.boolean().optional(),
  acceptUnfinished: z.boolean().optional(),
});

export const importIntents = [importIntent, createIntent, convertIntent] as const;
export type ImportIntent = z.infer<typeof importIntent>;
export type CreateIntent = z.infer<typeof createIntent>;
export type ConvertIntent = z.infer<typeof convertIntent>;
/** These are planned where no table is yet. */
export type CreationIntent = CreateIntent | ConvertIntent;

export const REPLACE_ALL = 'true';

export function isCreationIntent(intent: { kind: string }): intent is CreationIntent {
  return intent.kind === 'create' || intent.kind === 'convert';
}

export interface SourceColumn {
  name: string;
  /** Inferred, in Spark SQL. */
  type: string;
  example: string | null;
  /** The table's column of the same name. */
  match: string | null;
}

export interface SourcePreview {
  columns: SourceColumn[];
  /** Where a type is text only because a few values spoil it. */
  doubts: Risk[];
}

export type FolderFault =
  | 'no-files'
  | 'former-table'
  | 'unfinished-job'
  | 'no-success-marker'
  | 'torn-file'
  | 'foreign-file'
  | 'misplaced-file'
  | 'type-conflict'
  | 'missing-columns'
  | 'unsuitable-column'
  | 'partition-in-file';

export interface FolderFinding {
  code: FolderFault;
  /** What must be set for the conversion to go ahead. Nothing lifts `never`. */
  needs: 'nothing' | 'skipBadFiles' | 'acceptUnfinished' | 'never';
  message: string;
  hint: string;
  /** The first few, relative to the folder. */
  paths: string[];
  count: number;
}

export interface FolderReport {
  folder: string;
  /** Of the files that would join the table. */
  files: number;
  rows: number;
  bytes: number;
  partitions: number;
  columns: { name: string; type: string; isPartition: boolean }[];
  findings: FolderFinding[];
}

export function obstaclesIn({ findings }: FolderReport, intent: ConvertIntent): FolderFinding[] {
  return findings.filter(
    ({ needs }) => needs === 'never' || (needs !== 'nothing' && !intent[needs]),
  );
}

export const importInputs = {
  /** Reads the files to their end. With an address, it matches their columns to that table's. */
  'import.preview': z.strictObject({ source: rowSource, address: tableAddress.optional() }),
  'convert.inspect': z.strictObject({ address: tableAddress, intent: convertIntent }),
};

export interface ImportOutputs {
  'import.preview': SourcePreview;
  'convert.inspect': FolderReport;
}

export function sourceFlags(source: RowSource): string[] {
  return [
    ...option('--input-format', source.format),
    ...option('--encoding', source.encoding),
    ...option('--delimiter', source.delimiter?.replace('\t', 'tab')),
    ...option('--header-line', source.headerLine),
    ...option('--skip-rows', source.skipRows),
    ...option('--skip-footer', source.skipFooter),
    ...option('--decimal', source.decimal),
    ...option('--date-order', source.dateOrder),
    ...repeatedOption('--null', source.nulls),
    ...flag('--keep-spaces', source.keepSpaces),
  ];
}

function columnFlags(choices: ColumnChoice[] = []): string[] {
  return choices.flatMap(({ name, as, type, required, exclude }) => [
    ...option('--rename', as && `${name}=${as}`),
    ...option('--type', type && `${name}=${type}`),
    ...option('--required', required ? name : undefined),
    ...option('--exclude', exclude ? name : undefined),
  ]);
}

export function importCommand(intent: ImportIntent | CreationIntent) {
  const chosen = columnFlags(intent.columns);
  if (intent.kind === 'import') {
    const { source, replace, addColumns } = intent;
    const mode = replace === REPLACE_ALL ? ['--overwrite'] : option('--overwrite-where', replace);
    const options = [
      ...mode,
      ...flag('--add-columns', addColumns),
      ...chosen,
      ...sourceFlags(source),
    ];
    return { command: ['import'], operands: source.files, options };
  }
  const properties = Object.entries(intent.properties ?? {}).flatMap((pair) => [
    '--property',
    pair.join('='),
  ]);
  if (intent.kind === 'create') {
    const { source, format, partitioning } = intent;
    const parts = repeatedOption('--partition-by', partitioning);
    const options = [
      '--create',
      format,
      ...parts,
      ...properties,
      ...chosen,
      ...sourceFlags(source),
    ];
    return { command: ['import'], operands: source.files, options };
  }
  const options = [
    ...['--to', intent.format, ...option('--folder', intent.folder), ...properties, ...chosen],
    ...flag('--skip-bad-files', intent.skipBadFiles),
    ...flag('--accept-unfinished', intent.acceptUnfinished),
  ];
  return { command: ['convert'], options };
}
