import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { LakewrightError } from '../../contract/errors';
import { bytes, count } from '../../contract/text';

const MIB = 2 ** 20;

/** Caps on the memory and stack that input can use. Each is above what real tables need. */
export const LIMITS = {
  /** Structs, lists and maps inside one another, in one column. DuckDB's time grows as its cube. */
  typeDepth: 50,
  /** Lists and maps inside one another, in an imported column. DuckDB's memory doubles with each. */
  listDepth: 16,
  /** Arrays and objects inside one another, in JSON or in an Avro schema. A struct takes three. */
  jsonDepth: 500,
  /** In one JSON text, where three characters can stand for an object. */
  jsonValues: 10_000_000,
  /** Everything that walks an expression recurses, and so does DuckDB. */
  expressionDepth: 64,
  /** BETWEEN and the like use an operand twice, so a short text can stand for a vast tree. */
  expressionNodes: 1_000_000,
  /** In one schema or source, nested fields included. */
  columns: 100_000,
  /** One action of a Delta log, or one record of a text source. */
  lineLength: 64 * MIB,
  /** One Avro file, Iceberg metadata file or catalog reply, once decompressed. */
  unpackedBytes: 256 * MIB,
  /** Blocks or records in one Avro file, or items in the arrays decoded from it at once. */
  avroItems: 1_000_000,
  /** The schema in an Avro file's header. A manifest's takes about 4 KiB. */
  avroSchemaBytes: MIB,
  /** A plan, a schema file, a draft or a settings file. */
  documentBytes: 64 * MIB,
  /** A file of queries, whose parse tree takes hundreds of bytes for each of its own. */
  queryBytes: MIB / 2,
  /** In one deletion vector, where six bytes can stand for 65,536 rows. */
  deletedRows: 100_000_000,
  /** Schema elements, row groups and column chunks in a Parquet footer. Each takes up to 1 KB. */
  footerEntries: 2_000_000,
  /** What 2,048 rows of a Parquet file repeat, from dictionaries or as runs in lists. */
  repeatedBytes: 1024 * MIB,
  /** One row as JavaScript values. V8 has no longer string. */
  rowBytes: 512 * MIB,
  /** The rows of a query that are all held at once, as a page's are. */
  resultBytes: 1024 * MIB,
  /** DuckDB's share of the machine's memory. It does not count the copy that it makes of a result. */
  memoryShare: 0.5,
} as const;

export type Limit = keyof typeof LIMITS;

const EXCESSES: Record<Limit, (most: number) => string> = {
  typeDepth: (most) => `has a type nested more than ${most} deep`,
  listDepth: (most) => `has lists or maps nested more than ${most} deep`,
  jsonDepth: (most) => `is nested more than ${most} deep`,
  jsonValues: (most) => `holds more than ${count(most)} values`,
  expressionDepth: (most) => `is nested more than ${most} deep`,
  expressionNodes: (most) => `has more than ${count(most)} parts`,
  columns: (most) => `has more than ${count(most)} columns`,
  lineLength: (most) => `has a line longer than ${bytes(most)}`,
  unpackedBytes: (most) => `holds more than ${bytes(most)} once decompressed`,
  avroItems: (most) => `has more than ${count(most)} entries`,
  avroSchemaBytes: (most) => `has an Avro schema larger than ${bytes(most)}`,
  documentBytes: (most) => `is larger than ${bytes(most)}`,
  queryBytes: (most) => `is larger than ${bytes(most)}`,
  deletedRows: (most) => `deletes more than ${count(most)} rows of one file`,
  footerEntries: (most) => `has more than ${count(most)} entries in its footer`,
  repeatedBytes: (most) => `repeats more than ${bytes(most)} of values within 2,048 rows`,
  rowBytes: (most) => `gives a row larger than ${bytes(most)}`,
  resultBytes: (most) => `gives more than ${bytes(most)} of rows at once`,
  memoryShare: () => 'needs more than its share of memory',
};

/** These depend on what was asked, and not only on the input. */
const QUERY_HINTS: Partial<Record<Limit, string>> = {
  rowBytes: 'That is no sign of damage. Leave out the largest columns, or use another engine.',
  resultBytes: 'That is no sign of damage. Ask for fewer columns or rows, or use another engine.',
  memoryShare: 'That is no sign of damage. Leave out the largest columns, or use another engine.',
};

/** Input past a limit may be valid. It is never damage, so no repair may replace or drop it. */
export class PastLimit extends LakewrightError {
  /** The sentence without its subject. */
  readonly predicate: string;

  /** `subject` starts the sentence, as "The schema" does. */
  constructor(
    readonly limit: Limit,
    subject = 'The input',
    path?: string,
  ) {
    const predicate = `${EXCESSES[limit](LIMITS[limit])}, which is past Lakewright's limit.`;
    super('unsupported', `${subject} ${predicate}`, {
      path,
      hint:
        QUERY_HINTS[limit] ??
        'That does not mean that it is damaged. Read it with the tool that wrote it.',
    });
    this.predicate = predicate;
  }
}

export function requireWithin(limit: Limit, amount: number, subject?: string): void {
  if (amount > LIMITS[limit]) throw new PastLimit(limit, subject);
}

/**
 * Goes first in every `catch` that turns a parser's error into damage. It names the file, which the
 * parser did not know. `kind` is what the file is to the user, such as "manifest list".
 */
export function rethrowPastLimit(error: unknown, kind: string, path?: string): void {
  if (!(error instanceof PastLimit)) return;
  if (error.data.path !== undefined) throw error;
  throw new PastLimit(error.limit, path ? `The ${kind} ${path}` : `The ${kind}`, path);
}

/** Whether zlib stopped at its `maxOutputLength`. */
export function isOutputTooLong(error: unknown): boolean {
  return (error as NodeJS.ErrnoException | null)?.code === 'ERR_BUFFER_TOO_LARGE';
}

export async function gunzipWithinLimit(packed: Uint8Array): Promise<Buffer> {
  const options = { maxOutputLength: LIMITS.unpackedBytes, chunkSize: MIB / 4 };
  return promisify(gunzip)(packed, options).catch((error: unknown) => {
    throw isOutputTooLong(error) ? new PastLimit('unpackedBytes') : error;
  });
}
