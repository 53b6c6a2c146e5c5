// Iceberg's Avro files as the specification lays them out, written without our engine.
import avro from 'avsc';
import { randomBytes } from 'node:crypto';
import { deflateRawSync } from 'node:zlib';

const field = (id, name, type) => ({ name, type, 'field-id': id });
const optional = (id, name, type) => ({ ...field(id, name, ['null', type]), default: null });
const record = (name, fields) => ({ type: 'record', name, fields });
const list = (id, items) => ({ type: 'array', items, 'element-id': id });
const map = (id, type) => ({
  type: 'array',
  logicalType: 'map',
  items: record(`k${id}_v${id + 1}`, [field(id, 'key', 'int'), field(id + 1, 'value', type)]),
});

const dataFile = (partition) =>
  record('r2', [
    field(134, 'content', 'int'),
    field(100, 'file_path', 'string'),
    field(101, 'file_format', 'string'),
    field(102, 'partition', record('r102', partition)),
    field(103, 'record_count', 'long'),
    field(104, 'file_size_in_bytes', 'long'),
    optional(108, 'column_sizes', map(117, 'long')),
    optional(109, 'value_counts', map(119, 'long')),
    optional(110, 'null_value_counts', map(121, 'long')),
    optional(137, 'nan_value_counts', map(138, 'long')),
    optional(125, 'lower_bounds', map(126, 'bytes')),
    optional(128, 'upper_bounds', map(129, 'bytes')),
    optional(131, 'key_metadata', 'bytes'),
    optional(132, 'split_offsets', list(133, 'long')),
    optional(135, 'equality_ids', list(136, 'int')),
    optional(140, 'sort_order_id', 'int'),
    optional(143, 'referenced_data_file', 'string'),
  ]);

const entry = (partition) =>
  record('manifest_entry', [
    field(0, 'status', 'int'),
    optional(1, 'snapshot_id', 'long'),
    optional(3, 'sequence_number', 'long'),
    optional(4, 'file_sequence_number', 'long'),
    field(2, 'data_file', dataFile(partition)),
  ]);

const SUMMARY = record('r508', [
  field(509, 'contains_null', 'boolean'),
  optional(518, 'contains_nan', 'boolean'),
  optional(510, 'lower_bound', 'bytes'),
  optional(511, 'upper_bound', 'bytes'),
]);

const MANIFEST = record('manifest_file', [
  field(500, 'manifest_path', 'string'),
  field(501, 'manifest_length', 'long'),
  field(502, 'partition_spec_id', 'int'),
  field(517, 'content', 'int'),
  field(515, 'sequence_number', 'long'),
  field(516, 'min_sequence_number', 'long'),
  field(503, 'added_snapshot_id', 'long'),
  field(504, 'added_files_count', 'int'),
  field(505, 'existing_files_count', 'int'),
  field(506, 'deleted_files_count', 'int'),
  field(512, 'added_rows_count', 'long'),
  field(513, 'existing_rows_count', 'long'),
  field(514, 'deleted_rows_count', 'long'),
  optional(507, 'partitions', list(508, SUMMARY)),
  optional(519, 'key_metadata', 'bytes'),
]);

export function littleEndian(write, size, value) {
  const bytes = Buffer.alloc(size);
  bytes[write](value);
  return bytes;
}

const long = avro.types.LongType.__with({
  fromBuffer: (bytes) => bytes.readBigInt64LE(),
  toBuffer: (value) => littleEndian('writeBigInt64LE', 8, BigInt(value)),
  fromJSON: BigInt,
  toJSON: String,
  isValid: (value) => typeof value === 'bigint' || Number.isInteger(value),
  compare: (left, right) => Math.sign(Number(left - right)),
});
const [NUMBER, HEADER] = ['long', { type: 'map', values: 'bytes' }].map((schema) =>
  avro.Type.forSchema(schema),
);

/** A block is closed once it holds `blockBytes`. */
function containerOf(schema) {
  const type = avro.Type.forSchema(schema, { registry: { long } });
  return (records, properties, blockBytes) => {
    const header = {
      ...properties,
      'avro.schema': JSON.stringify(schema),
      'avro.codec': 'deflate',
    };
    const values = Object.entries(header).map(([key, text]) => [key, Buffer.from(text)]);
    const sync = randomBytes(16);
    const parts = [Buffer.from('Obj\x01'), HEADER.toBuffer(Object.fromEntries(values)), sync];
    let [pending, size] = [[], 0];
    for (const [index, one] of records.entries()) {
      pending.push(type.toBuffer(one));
      size += pending.at(-1).length;
      if (size < blockBytes && index < records.length - 1) continue;
      const block = deflateRawSync(Buffer.concat(pending));
      parts.push(NUMBER.toBuffer(pending.length), NUMBER.toBuffer(block.length), block, sync);
      [pending, size] = [[], 0];
    }
    return Buffer.concat(parts);
  };
}

export const manifestWriter = (spec) =>
  containerOf(entry(spec.map((one) => optional(one.field['field-id'], one.field.name, one.avro))));
export const manifestListBytes = containerOf(MANIFEST);
