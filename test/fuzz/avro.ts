import avro from 'avsc';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { jsonNumber, numberText } from '../../src-main/engine/codecs/json';
import { mutateBytes, mutateTree, pick, type Mutation } from './mutations';

/** Avro files taken apart and put together by the library alone, so that they can be wrong inside. */

const MAGIC = Buffer.from('Obj\x01');
const SYNC = Buffer.alloc(16, 7);
const HEADER = avro.Type.forSchema({ type: 'map', values: 'bytes' });
const EXACT_LONG = avro.types.LongType.__with({
  fromBuffer: (bytes) => jsonNumber(bytes.readBigInt64LE()),
  toBuffer: (value) => Buffer.from(BigInt64Array.of(BigInt(numberText(value))).buffer),
  fromJSON: (value) => value,
  toJSON: (value) => value,
  isValid: (value) => /^-?\d+$/.test(numberText(value) ?? ''),
  compare: () => 0,
});

export const avroLong = (value: number) => EXACT_LONG.toBuffer(value);

/** A file of one block, whose bytes are given as its codec stores them. */
export function avroFile(header: Record<string, unknown>, count: number, block: Buffer) {
  const entries = Object.entries(header).map(([key, value]) => [key, Buffer.from(String(value))]);
  const start = [MAGIC, HEADER.toBuffer(Object.fromEntries(entries)), SYNC];
  return Buffer.concat([...start, avroLong(count), avroLong(block.length), block, SYNC]);
}

/** Of a deflated file of one block. */
export function avroParts(file: Buffer) {
  const { value, offset } = HEADER.decode(file, MAGIC.length);
  const count = EXACT_LONG.decode(file, offset + SYNC.length);
  const size = EXACT_LONG.decode(file, count.offset);
  return {
    header: Object.fromEntries(Object.entries(value).map(([key, text]) => [key, String(text)])),
    count: Number(numberText(count.value)),
    data: inflateRawSync(file.subarray(size.offset, -SYNC.length)),
  };
}

function mutateRecords(schema: string, data: Buffer, changes: Mutation[]) {
  const type = avro.Type.forSchema(JSON.parse(schema), { registry: { long: EXACT_LONG } });
  const records = [];
  for (let offset = 0; offset < data.length;) {
    const decoded = type.decode(data, offset);
    records.push(decoded.value);
    ({ offset } = decoded);
  }
  // Most changes do not fit the schema, so their neighbours are tried.
  for (let shift = 0; shift < 50; shift++) {
    const shifted = changes.map((change) => change.map((number) => number + shift) as Mutation);
    const mutated = [mutateTree(records, shifted)].flat();
    try {
      return {
        count: mutated.length,
        data: Buffer.concat(mutated.map((one) => type.toBuffer(one))),
      };
    } catch {
      continue;
    }
  }
  throw new Error('No change fits the schema.');
}

export function mutateAvro(file: Buffer, changes: Mutation[]): Buffer {
  const parts = avroParts(file);
  const [[, how, what]] = changes;
  const packed = (changed) => {
    const { header, count, data } = { ...parts, ...changed };
    return avroFile({ ...header }, count, deflateRawSync(data));
  };
  const inRecords = () => packed(mutateRecords(parts.header['avro.schema'], parts.data, changes));
  const inHeader = () => packed({ header: mutateTree(parts.header, changes) });
  const codec = pick(['null', 'snappy', 'zstandard', 'bzip2', 'xz'], what);
  const layers = [
    ...[inRecords, inRecords, inRecords, inRecords, inRecords, inHeader, inHeader],
    () => packed({ data: mutateBytes(parts.data, changes) }),
    () => packed({ count: pick([0, -1, parts.count + 1, 2 ** 50], what) }),
    () => avroFile({ ...parts.header, 'avro.codec': codec }, parts.count, parts.data),
    () => mutateBytes(file, changes),
  ];
  return pick(layers, how)();
}
