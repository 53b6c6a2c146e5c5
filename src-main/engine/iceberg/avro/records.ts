import avro from 'avsc';
import { decodeAt, writeContainer, type Block } from './container';

export interface AvroField {
  name: string;
  type: AvroSchema;
  'field-id'?: number;
  default?: null;
}

export interface AvroDefinition {
  type: string;
  name?: string;
  fields?: AvroField[];
  items?: AvroSchema;
  values?: AvroSchema;
  size?: number;
  [annotation: string]: unknown;
}

export type AvroSchema = string | AvroDefinition | AvroSchema[];

/** What the code calls a field, whatever its writer called it. */
export interface FieldRole {
  name: string;
  /** Its longs are `bigint`s. Others are numbers, and one that would round fails to decode. */
  exact?: boolean;
  /** Its fields are called `p0`, `p1` and so on, and their ids are reported. */
  tuple?: boolean;
  /** Left out until a record is read whole. */
  deferred?: boolean;
}

const EXACT_LONG = avro.types.LongType.__with({
  fromBuffer: (bytes: Buffer) => bytes.readBigInt64LE(),
  toBuffer: (value: bigint) => {
    const bytes = Buffer.alloc(8);
    bytes.writeBigInt64LE(value);
    return bytes;
  },
  fromJSON: BigInt,
  toJSON: String,
  isValid: (value: unknown) => typeof value === 'bigint',
  compare: (left: bigint, right: bigint) => Math.sign(Number(left - right)),
});

type Part = 'whole' | 'outline';

/** Restates a writer's schema in our names. Avro data holds no names, so it decodes the same. */
class Renaming {
  tupleIds: (number | undefined)[] = [];
  readonly #definitions = new Map<string, AvroDefinition>();

  constructor(
    private readonly roleOf: (field: AvroField) => FieldRole | undefined,
    private readonly part: Part,
  ) {}

  /** `path` names the type, so that a record has one name in the whole and in the outline. */
  type(schema: AvroSchema, path: string, role?: FieldRole): unknown {
    if (Array.isArray(schema)) return schema.map((branch) => this.type(branch, path, role));
    const definition = this.#define(schema);
    switch (definition.type) {
      case 'record':
        return { type: 'record', name: path, fields: this.#fields(definition, path, role) };
      case 'array':
        return { type: 'array', items: this.type(definition.items ?? 'null', path) };
      case 'map':
        return { type: 'map', values: this.type(definition.values ?? 'null', path) };
      case 'fixed':
      case 'enum':
        return { ...definition, name: path, namespace: undefined };
      default:
        return definition.type === 'long' && role?.exact ? EXACT_LONG : definition.type;
    }
  }

  #define(schema: string | AvroDefinition): AvroDefinition {
    const shortName = (name: string): string => name.slice(name.lastIndexOf('.') + 1);
    if (typeof schema === 'string') {
      return this.#definitions.get(shortName(schema)) ?? { type: schema };
    }
    if (schema.name) this.#definitions.set(shortName(schema.name), schema);
    return schema;
  }

  #fields({ fields = [] }: AvroDefinition, path: string, parent?: FieldRole): unknown[] {
    if (parent?.tuple) this.tupleIds = fields.map((field) => field['field-id']);
    return fields.flatMap((field, index) => {
      const role = parent?.tuple ? { name: `p${index}`, exact: true } : this.roleOf(field);
      const name = role?.name ?? `unknown${index}`;
      const type = this.type(field.type, `${path}_${name}`, role ?? { name, exact: true });
      return this.part === 'outline' && (!role || role.deferred) ? [] : [{ name, type }];
    });
  }
}

/** Where a record lies, for reading it whole later. */
export interface RecordPosition {
  block: Buffer;
  offset: number;
}

/** Reads and writes the records of one Avro schema, resolving its fields by Iceberg field id. */
export class RecordCodec {
  readonly tupleIds: (number | undefined)[];
  readonly #whole: avro.Type;
  readonly #outline: avro.Type;
  readonly #resolver: avro.Resolver;

  constructor(
    private readonly schema: string,
    roleOf: (field: AvroField) => FieldRole | undefined,
  ) {
    const compile = (renaming: Renaming): avro.Type =>
      avro.Type.forSchema(renaming.type(JSON.parse(schema) as AvroSchema, 'r') as avro.Schema, {
        typeHook: (part) => (part === EXACT_LONG ? EXACT_LONG : undefined),
        omitRecordMethods: true,
      });
    const whole = new Renaming(roleOf, 'whole');
    this.#whole = compile(whole);
    this.#outline = compile(new Renaming(roleOf, 'outline'));
    this.#resolver = this.#outline.createResolver(this.#whole);
    this.tupleIds = whole.tupleIds;
  }

  /** Each record without its deferred fields. */
  outlines<T>(blocks: Block[], convert: (record: unknown, position: RecordPosition) => T): T[] {
    const results: T[] = [];
    for (const { count, bytes } of blocks) {
      let offset = 0;
      for (let index = 0; index < count; index++) {
        const decoded = decodeAt(this.#outline, bytes, offset, this.#resolver);
        results.push(convert(decoded.value, { block: bytes, offset }));
        offset = decoded.offset;
      }
      if (offset !== bytes.length) throw new Error('a block holds more than its records');
    }
    return results;
  }

  whole({ block, offset }: RecordPosition): unknown {
    return decodeAt(this.#whole, block, offset).value;
  }

  /** A whole file. An optional field that a record lacks must be null, not undefined. */
  write(records: unknown[], properties: Record<string, string>): Buffer {
    const encoded = records.map((record) => this.#whole.toBuffer(record));
    return writeContainer(this.schema, properties, encoded);
  }
}
