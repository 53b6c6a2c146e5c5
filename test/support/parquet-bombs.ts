/** Parquet files of a few KB that stand for gigabytes. No writer makes them without that memory. */

const varint = (value: number): number[] =>
  value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))];

/** A value in Thrift's compact protocol, with its type's code. */
type Thrift = [type: number, bytes: number[]];
const i32 = (value: number): Thrift => [5, varint(value * 2)];
const i64 = (value: number): Thrift => [6, varint(value * 2)];
const text = (value: string): Thrift => [8, [value.length, ...Buffer.from(value)]];
const list = (items: Thrift[], length = items.length): Thrift => [
  9,
  [0xf0 | items[0][0], ...varint(length), ...items.flatMap(([, bytes]) => bytes)],
];
const struct = (fields: Record<number, Thrift | undefined>): Thrift => [
  12,
  [
    ...Object.entries(fields).flatMap(([id, field]) =>
      field ? [field[0], ...varint(Number(id) * 2), ...field[1]] : [],
    ),
    0,
  ],
];

const uint32 = (value: number) => [...new Uint8Array(Uint32Array.of(value).buffer)];
const run = (length: number, value: number) => [...varint(length * 2), value];
const levels = (bytes: number[]) => [...uint32(bytes.length), ...bytes];

/** A Zstandard frame of `head` and then `length` times the letter x. */
function frame(head: number[], length: number): number[] {
  const block = (size: number, kind: number) => uint32(size * 8 + kind).slice(0, 3);
  const bytes = [0x28, 0xb5, 0x2f, 0xfd, 0, 0x50, ...block(head.length, 0), ...head];
  for (let left = length; left > 0; left -= 2 ** 17)
    bytes.push(...block(Math.min(left, 2 ** 17), 2), 120);
  return [...bytes, ...block(0, 1)];
}

const [PLAIN, RLE, RLE_DICTIONARY, BYTE_ARRAY, ZSTD] = [0, 3, 8, 6, 6];

export interface Shape {
  /** The length of the one text that every cell or element holds. */
  valueBytes?: number;
  /** In each row group. */
  rows?: number;
  rowGroups?: number;
  columns?: string[];
  /** Makes each cell a list of this length. */
  elements?: number;
  /** What the file says of itself, where that is not true. */
  claims?: {
    pageBytes?: number;
    chunkBytes?: number;
    dictionaryValues?: number;
    rowGroups?: number;
  };
}

export function parquetBomb(shape: Shape): Buffer {
  const { valueBytes = 1, rows = 1, rowGroups = 1, columns = ['a'], elements, claims = {} } = shape;
  const page = (head: number[], length: number, header: Record<number, Thrift>) => {
    const body = frame(head, length);
    const size = i32(claims.pageBytes ?? head.length + length);
    return [...struct({ 2: size, 3: i32(body.length), ...header })[1], ...body];
  };
  const dictionary = page(uint32(valueBytes), valueBytes, {
    1: i32(2),
    7: struct({ 1: i32(claims.dictionaryValues ?? 1), 2: i32(PLAIN) }),
  });
  const values = rows * (elements ?? 1);
  const starts = elements ? Array(rows).fill([...run(1, 0), ...run(elements - 1, 1)]) : [];
  const nesting = elements ? [...levels(starts.flat()), ...levels(run(values, 1))] : [];
  const data = page([...nesting, 1, ...run(values, 0)], 0, {
    1: i32(0),
    5: struct({ 1: i32(values), 2: i32(RLE_DICTIONARY), 3: i32(RLE), 4: i32(RLE) }),
  });
  const chunk = Buffer.from([...dictionary, ...data]);

  const chunkAt = (name: string, offset: number) =>
    struct({
      2: i64(offset),
      3: struct({
        1: i32(BYTE_ARRAY),
        2: list([PLAIN, RLE, RLE_DICTIONARY].map(i32)),
        3: list((elements ? [name, 'list', 'element'] : [name]).map(text)),
        4: i32(ZSTD),
        5: i64(values),
        6: i64(claims.chunkBytes ?? valueBytes + chunk.length),
        7: i64(chunk.length),
        9: i64(offset + dictionary.length),
        11: i64(offset),
      }),
    });
  const groups = Array.from({ length: rowGroups }, (_, group) => {
    const offset = (at: number) => 4 + (group * columns.length + at) * chunk.length;
    const chunks = columns.map((name, at) => chunkAt(name, offset(at)));
    return struct({ 1: list(chunks), 2: i64(chunk.length), 3: i64(rows) });
  });
  const leaf = (name: string) =>
    struct({ 1: i32(BYTE_ARRAY), 3: i32(0), 4: text(name), 6: i32(0) });
  const fields = columns.flatMap((name) =>
    elements
      ? [
          struct({ 3: i32(0), 4: text(name), 5: i32(1), 6: i32(3) }),
          struct({ 3: i32(2), 4: text('list'), 5: i32(1) }),
          leaf('element'),
        ]
      : [leaf(name)],
  );
  const [, footer] = struct({
    1: i32(1),
    2: list([struct({ 4: text('schema'), 5: i32(columns.length) }), ...fields]),
    3: i64(rows * rowGroups),
    4: list(groups, claims.rowGroups),
  });
  const magic = Buffer.from('PAR1');
  const chunks = Array<Buffer>(rowGroups * columns.length).fill(chunk);
  return Buffer.concat([
    magic,
    ...chunks,
    Buffer.from([...footer, ...uint32(footer.length)]),
    magic,
  ]);
}
