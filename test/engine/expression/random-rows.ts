import fc from 'fast-check';
import { formatScalar } from '../../../src-main/engine/model/scalars';
import { INTEGER_BITS, isPrimitive, namedField } from '../../../src-main/engine/model/schema';
import type { DataType, Field, PrimitiveType, Scalar } from '../../../src-main/engine/model/schema';
import type { InputRow, InputValue } from '../../support/input-rows';

const DAY = 86_400_000_000n;
/** From 0001-01-01 to 9999-12-31. */
const DAYS = { min: -719_162n, max: 2_932_896n };
const LONG_PREFIXES = ['', '', 'a'.repeat(31), '😀'.repeat(16), '😀'.repeat(31), 'é'.repeat(63)];
const CHARACTERS = ['a', 'b', 'z', '%', '\x7f', 'é', '\ufffd', '\uffff', '😀', '\u{10ffff}'];

const fields = (types: Record<string, DataType>) =>
  Object.entries(types).map(([name, type]) => namedField(name, type));
const timestamp = (zoned: boolean) => ({ kind: 'timestamp', zoned, unit: 'micros' }) as const;

/** Every primitive type that both formats have. */
export const RANDOM_SCHEMA = fields({
  id: { kind: 'int' },
  flag: { kind: 'boolean' },
  n: { kind: 'int' },
  big: { kind: 'long' },
  f: { kind: 'float' },
  d: { kind: 'double' },
  price: { kind: 'decimal', precision: 9, scale: 2 },
  fine: { kind: 'decimal', precision: 38, scale: 18 },
  s: { kind: 'string' },
  bytes: { kind: 'binary' },
  day: { kind: 'date' },
  at: timestamp(true),
  local: timestamp(false),
  outer: {
    kind: 'struct',
    fields: fields({
      n: { kind: 'long' },
      inner: {
        kind: 'struct',
        fields: fields({ s: { kind: 'string' }, d: { kind: 'double' }, at: timestamp(true) }),
      },
    }),
  },
});

export const DELTA_SCHEMA = [
  ...RANDOM_SCHEMA,
  ...fields({ tiny: { kind: 'byte' }, small: { kind: 'short' } }),
];
export const ICEBERG_SCHEMA = [
  ...RANDOM_SCHEMA,
  ...fields({ key: { kind: 'uuid' }, time: { kind: 'time' } }),
];

/** Half of the values lie close together, so that files overlap and bounds are hit exactly. */
function whole(min: bigint, max: bigint, near = 3n) {
  return fc.oneof(fc.bigInt({ min, max }), fc.bigInt({ min: min < 0n ? -near : 0n, max: near }));
}

function scalars(type: PrimitiveType): fc.Arbitrary<Scalar> {
  const special = fc.constantFrom(NaN, Infinity, -Infinity, 0, -0, 0.5, 1, 2);
  switch (type.kind) {
    case 'boolean':
      return fc.boolean();
    case 'float':
      return fc.oneof(special, fc.float(), fc.constant(Math.fround(0.1)));
    case 'double':
      return fc.oneof(special, fc.double(), fc.constant(0.1));
    case 'decimal':
      return whole(1n - 10n ** BigInt(type.precision), 10n ** BigInt(type.precision) - 1n);
    case 'string':
      return fc
        .tuple(
          fc.constantFrom(...LONG_PREFIXES),
          fc.string({ unit: fc.constantFrom(...CHARACTERS), maxLength: 4 }),
        )
        .map((parts) => parts.join(''));
    case 'binary':
    case 'fixed':
      return fc.uint8Array({ maxLength: 20, size: 'max' });
    case 'uuid':
      return fc.uuid();
    case 'date':
      return whole(DAYS.min, DAYS.max);
    case 'time':
      return whole(0n, DAY - 1n);
    case 'timestamp':
      return whole(DAYS.min * DAY, (DAYS.max + 1n) * DAY - 1n, 2500n);
    default: {
      const limit = 1n << BigInt(INTEGER_BITS[type.kind] - 1);
      return whole(-limit, limit - 1n);
    }
  }
}

function values({ type }: Field): fc.Arbitrary<InputValue> {
  const present: fc.Arbitrary<InputValue> = isPrimitive(type)
    ? scalars(type).map((value) => formatScalar(type, value))
    : records(type.kind === 'struct' ? type.fields : []);
  return fc.option(present, { freq: 5 });
}

function records(members: Field[]): fc.Arbitrary<InputRow> {
  return fc.record(Object.fromEntries(members.map((field) => [field.name, values(field)])), {
    noNullPrototype: true,
  });
}

/** A few small appends, with values as text. Partition values are short, since they name folders. */
export function randomBatches(
  schema: Field[],
  seed: number,
  partitionedBy: string[] = [],
): InputRow[][] {
  const batches = fc.sample(fc.array(records(schema), { minLength: 1, maxLength: 4 }), {
    seed,
    numRuns: 10,
  });
  let id = 0;
  const shortened = (text: InputValue) =>
    (typeof text === 'string' && [...text].slice(-3).join('')) || null;
  return batches.map((rows) =>
    rows.map((row) => ({
      ...row,
      id: id++,
      ...(partitionedBy.includes('s') && { s: shortened(row.s) }),
    })),
  );
}
