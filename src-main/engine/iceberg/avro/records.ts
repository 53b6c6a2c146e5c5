import type avro from 'avsc';
import { writeContainer, type Block } from './container';
import { compile, decodeAt, Decoding } from './decoding';
import { parseSchema, restate, type Projection, type RoleOf } from './schema';

/** Where a record lies, for reading more of it later. */
export interface RecordPosition {
  block: Buffer;
  offset: number;
}

type Decode = (block: Buffer, offset: number, decoding: Decoding) => ReturnType<typeof decodeAt>;

function eachRecord<T>(
  blocks: Block[],
  decode: Decode,
  convert: (record: unknown, position: RecordPosition) => T,
): T[] {
  const results: T[] = [];
  const decoding = new Decoding();
  for (const { count, bytes } of blocks) {
    let offset = 0;
    for (let index = 0; index < count; index++) {
      const decoded = decode(bytes, offset, decoding);
      results.push(convert(decoded.value, { block: bytes, offset }));
      offset = decoded.offset;
    }
    if (offset !== bytes.length) throw new Error('a block holds more than its records');
  }
  return results;
}

/** Reads and writes the records of one Avro schema, resolving its fields by Iceberg field id. */
export class RecordCodec {
  readonly tupleIds: (number | undefined)[];
  readonly #whole: avro.Type;
  readonly #outline: Decode;
  readonly #project: (projection: Projection) => Decode;
  #statistics: Decode | undefined;

  constructor(
    private readonly schema: string,
    roleOf: RoleOf,
  ) {
    const parsed = parseSchema(schema);
    const whole = restate(parsed, roleOf);
    this.tupleIds = whole.tupleIds;
    this.#whole = compile(whole.schema);
    this.#project = (projection) => {
      const type = compile(restate(parsed, roleOf, projection).schema);
      const resolver = type.createResolver(this.#whole);
      return (block, offset, decoding) => decodeAt(type, block, offset, decoding, resolver);
    };
    this.#outline = this.#project('outline');
  }

  /** Each record without its bulky fields. */
  outlines<T>(blocks: Block[], convert: (record: unknown, position: RecordPosition) => T): T[] {
    return eachRecord(blocks, this.#outline, convert);
  }

  /** One record's statistics, for these keys at least. */
  statistics({ block, offset }: RecordPosition, keys: readonly number[]): unknown {
    this.#statistics ??= this.#project('statistics');
    return this.#statistics(block, offset, new Decoding(keys)).value;
  }

  whole({ block, offset }: RecordPosition): unknown {
    return decodeAt(this.#whole, block, offset, new Decoding()).value;
  }

  /** A whole file. An optional field that a record lacks must be null, not undefined. */
  write(records: unknown[], properties: Record<string, string>): Buffer {
    const encoded = records.map((record) => this.#whole.toBuffer(record));
    return writeContainer(this.schema, properties, encoded);
  }
}
