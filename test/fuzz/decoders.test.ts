import fc from 'fast-check';
import { parse as referenceParse } from 'lossless-json';
import { expect, test } from 'vitest';
import {
  fitShape,
  parseJson,
  parseVerbatim,
  stringifyJson,
} from '../../src-main/engine/codecs/json';
import { decodePositions, encodePositions } from '../../src-main/engine/codecs/roaring';
import { encodeZ85, vectorDeletes } from '../../src-main/engine/delta/deletion-vectors';
import { parseSchema } from '../../src-main/engine/delta/schema';
import { joinPuffin, splitPuffin } from '../../src-main/engine/iceberg/doctor/puffin';
import { Skimmer } from '../../src-main/engine/iceberg/history/skim';
import { schemaShape } from '../../src-main/engine/iceberg/metadata/shapes';
import { LocalStorage } from '../../src-main/engine/storage/local';
import { choice, mutateBytes, mutateJson, mutateText, mutations, pick } from './mutations';
import { fuzz, withReason } from './runs';

const steps = (count: number, step: number, from = 0) =>
  Array.from({ length: count }, (_, index) => from + index * step);
/** Arrays, runs and bitsets, in few containers and in many, and beyond 32 bits. */
const POSITIONS = [
  ...[[], [1, 5, 9], steps(100, 1), steps(5000, 3), steps(6, 70_000)],
  [...steps(200_000, 1, 3), ...steps(4097, 2, 2 ** 20), 2 ** 31, 2 ** 32 - 1, 2 ** 33 + 1],
];

test('bitmaps that the library wrote are read exactly', async () => {
  for (const positions of POSITIONS) {
    const { bitmap, cardinality } = await encodePositions(positions);
    expect(decodePositions(bitmap, cardinality).join()).toBe(positions.join());
  }
});

fuzz('deletion vectors', 300, fc.tuple(choice, mutations, fc.boolean()), async () => {
  const seeds = await Promise.all(POSITIONS.map(encodePositions));
  return async ([seed, changes, inText], attempt) => {
    const { bitmap, cardinality } = pick(seeds, seed);
    const bytes = inText ? Buffer.from(bitmap) : mutateBytes(bitmap, changes);
    const text = encodeZ85(Buffer.concat([bytes], Math.ceil(bytes.length / 4) * 4));
    const pathOrInlineDv = inText ? String(mutateBytes(Buffer.from(text), changes)) : text;
    const vector = { storageType: 'i', pathOrInlineDv, sizeInBytes: bytes.length, cardinality };
    const found = await attempt(() =>
      vectorDeletes(new LocalStorage(), '/table', 'file', vector).positions(),
    );
    if (!found) return;
    expect(found.length).toBe(cardinality);
    expect(found.every((position, at) => at === 0 || position > found[at - 1])).toBe(true);
  };
});

fuzz('Puffin footers', 500, mutations, async () => {
  const blobs = [{ type: 'deletion-vector-v1', offset: 4, length: 2, properties: { a: 'b' } }];
  const seed = joinPuffin(Buffer.from('PFA1..PFA1'), { blobs });
  return (changes, attempt) => attempt(() => splitPuffin(mutateBytes(seed, changes)));
});

fuzz('exact JSON agrees with another parser', 500, mutations, async () => {
  const seed = String.raw`{"a": [9007199254740993, -1.0, 1e400, 0.1, {"b\\": "\"[ 1.0"}], "__proto__": {"c": 12345678901234567890}, "d": null}`;
  const read = (parse, text) => withReason(() => stringifyJson(parse(text))).catch(() => null);
  const lastWins = { onDuplicateKey: ({ newValue }) => newValue };
  return async (changes, attempt) => {
    const text = mutateText(seed, changes);
    await attempt(() => withReason(() => parseJson(text)));
    const isJson = (await read(JSON.parse, text)) !== null;
    const expected = isJson
      ? await read((same) => referenceParse(same, null, lastWins), text)
      : null;
    expect(await read(parseVerbatim, text), text).toBe(expected);
  };
});

fuzz('the skimming of old Iceberg metadata', 500, mutations, async () => {
  const snapshots = [1, 2, 3].map((id) => ({ 'snapshot-id': id, 'timestamp-ms': id, note: '"],' }));
  const refs = { main: { 'snapshot-id': 2 } };
  const seed = Buffer.from(JSON.stringify({ snapshots, refs, 'snapshot-log': snapshots }));
  return (changes, attempt) => {
    const skimmer = new Skimmer();
    skimmer.skim(seed);
    const text = String(mutateJson(seed, changes));
    return attempt(() => withReason(() => skimmer.skim(Buffer.from(text))));
  };
});

test('columns that share an identity are refused, so that neither shows the values of the other', () => {
  const metadata = { 'delta.columnMapping.physicalName': 'p', 'delta.columnMapping.id': 1 };
  const fields = ['a', 'b'].map((name) => ({
    name,
    type: 'long',
    metadata,
    id: 1,
    required: true,
  }));
  const struct = { type: 'struct', fields };
  expect(() => parseSchema(JSON.stringify(struct), 'name')).toThrow('the same physical name');
  expect(fitShape(schemaShape, struct)).toEqual({
    fault: 'fields is wrong (two have the same id)',
  });
});
