import { readFileSync, writeFileSync } from 'node:fs';
import avro from 'avsc';
import { readContainer, writeContainer } from '../../../src-main/engine/iceberg/avro/container';
import { DoesNotFit, isContainer } from './fields';

const LONG = avro.types.LongType.__with({
  fromBuffer: (bytes) => bytes.readBigInt64LE(),
  toBuffer(value) {
    const bytes = Buffer.alloc(8);
    bytes.writeBigInt64LE(value);
    return bytes;
  },
  fromJSON: BigInt,
  toJSON: Number,
  isValid: (value) => typeof value === 'bigint',
  compare: (left, right) => Number(left - right),
});

/** Avro encodes an int as it does a long. */
const compile = (schema) =>
  avro.Type.forSchema(schema, {
    wrapUnions: false,
    typeHook: (type) => (/^(int|long)$/.test(type.type ?? type) ? LONG : undefined),
  });

function mapBytes(value, convert) {
  if (value instanceof Uint8Array) return convert(value);
  if (!isContainer(value)) return value;
  if (Array.isArray(value)) return value.map((item) => mapBytes(item, convert));
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, mapBytes(item, convert)]),
  );
}

/** The schema without the fields that were dropped, and with the types that were changed. */
function fitted(schema, values) {
  const present = values.filter((value) => value !== null);
  if (Array.isArray(schema)) return ['null', fitted(schema[1], present)];
  if (present.length < values.length) return ['null', fitted(schema, present)];
  if (values.length === 0) return schema;
  const type = schema.type ?? schema;
  if (typeof values[0] === 'string') return type === 'string' ? schema : 'string';
  if (typeof values[0] === 'bigint') {
    const isInt = type === 'int' && values.every((value) => BigInt.asIntN(32, value) === value);
    return isInt || type === 'long' ? schema : 'long';
  }
  if (type === 'array') return { ...schema, items: fitted(schema.items, values.flat()) };
  if (type !== 'record') return schema;
  const fields = schema.fields.flatMap((field) => {
    const column = values.map((value) => value[field.name]);
    if (column.every((value) => value === undefined)) return [];
    if (column.includes(undefined)) throw new DoesNotFit();
    return { ...field, type: fitted(field.type, column) };
  });
  return { ...schema, fields };
}

export async function avroFile(file: string) {
  const { schema, properties, blocks } = await readContainer(readFileSync(file));
  const type = compile(JSON.parse(schema));
  const records = [];
  for (const { count, bytes } of blocks) {
    for (let index = 0, offset = 0; index < count; index++) {
      const decoded = type.decode(bytes, offset);
      records.push(mapBytes(decoded.value, (value) => Uint8Array.from(value)));
      offset = decoded.offset;
    }
  }
  const header = Object.fromEntries([...properties].filter(([key]) => !key.startsWith('avro.')));
  return {
    records,
    header,
    /** Gives the file's new length. */
    write(changed = records, changedHeader = header) {
      if (Object.values(changedHeader).some((value) => typeof value !== 'string'))
        throw new DoesNotFit();
      const changedSchema = fitted(JSON.parse(schema), changed);
      const changedType = compile(changedSchema);
      const encoded = changed.map((record) => changedType.toBuffer(mapBytes(record, Buffer.from)));
      const bytes = writeContainer(JSON.stringify(changedSchema), changedHeader, encoded);
      writeFileSync(file, bytes);
      return BigInt(bytes.length);
    },
  };
}
