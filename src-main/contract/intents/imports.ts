import { z } from 'zod';
import { flag, option, repeatedOption } from '../flags';
import { rowSource, type RowSource } from '../sources';
import { sql, zoned } from '../sql';
import { formatNames } from '../tables';
import { defineIntent, text } from './define';

export const REPLACE_ALL = 'true';

/** What the user wants of one of the files' columns. */
const columnChoice = z.strictObject({
  /** As the files have it. */
  name: text,
  as: text.optional(),
  /** In Spark SQL. Only a new column has one, like `required`. */
  type: text.optional(),
  required: z.boolean().optional(),
  exclude: z.boolean().optional(),
});
export type ColumnChoice = z.infer<typeof columnChoice>;

const fromFiles = { source: rowSource, columns: z.array(columnChoice).optional() };
const newTable = { format: z.enum(formatNames), properties: z.record(text, z.string()).optional() };

export function sourceFlags(source: RowSource): string[] {
  return [
    ...option('--input-format', source.format),
    ...option('--encoding', source.encoding),
    ...option('--delimiter', source.delimiter?.replace('\t', 'tab')),
    ...option('--header-line', source.headerLine),
    ...option('--skip-rows', source.skipRows),
    ...option('--skip-footer', source.skipFooter),
    ...option('--empty-rows', source.emptyRows),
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

function propertyFlags(properties: Record<string, string> = {}): string[] {
  return Object.entries(properties).flatMap((pair) => ['--property', pair.join('=')]);
}

export const convert = defineIntent(
  'convert',
  {
    ...newTable,
    /** For a catalog's table, the folder of Parquet files. Otherwise the table's address is that. */
    folder: text.optional(),
    /** Types for partition columns, whose folder names do not state one. */
    columns: z.array(columnChoice.pick({ name: true, type: true })).optional(),
    skipBadFiles: z.boolean().optional(),
    acceptUnfinished: z.boolean().optional(),
  },
  {
    makes: 'table',
    sources: ({ folder }) => (folder === undefined ? [] : [folder]),
    words: (intent) => ({
      options: [
        ...option('--to', intent.format),
        ...option('--folder', intent.folder),
        ...propertyFlags(intent.properties),
        ...columnFlags(intent.columns),
        ...flag('--skip-bad-files', intent.skipBadFiles),
        ...flag('--accept-unfinished', intent.acceptUnfinished),
      ],
    }),
  },
);

export const importIntents = [
  defineIntent(
    'import',
    {
      ...zoned,
      ...fromFiles,
      /** A predicate for the rows that the new ones replace; `true` for all. */
      replace: sql.optional(),
      addColumns: z.boolean().optional(),
    },
    {
      sources: ({ source }) => source.files,
      words: ({ source, columns, replace, addColumns }) => ({
        operands: source.files,
        options: [
          ...(replace === REPLACE_ALL ? ['--overwrite'] : option('--overwrite-where', replace)),
          ...flag('--add-columns', addColumns),
          ...columnFlags(columns),
          ...sourceFlags(source),
        ],
      }),
    },
  ),
  defineIntent(
    'create',
    { ...zoned, ...newTable, ...fromFiles, partitioning: z.array(text).optional() },
    {
      makes: 'table',
      sources: ({ source }) => source.files,
      words: ({ source, format, partitioning, properties, columns }) => ({
        command: ['import'],
        operands: source.files,
        options: [
          ...option('--create', format),
          ...repeatedOption('--partition-by', partitioning),
          ...propertyFlags(properties),
          ...columnFlags(columns),
          ...sourceFlags(source),
        ],
      }),
    },
  ),
  convert,
];
