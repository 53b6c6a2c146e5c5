import { isDeepStrictEqual } from 'node:util';
import { leavesOf, type Schema } from '../../model/schema';
import { recordedStatistics } from '../files/ranges';
import { isDataFile, type ContentFile, type Metrics } from '../manifests/layout';
import { effect, JAVA, lossless, type Invariant } from './invariant';

/** The optional fields of a live entry. Engines do without them, and trust those that are there. */

export type EntryFields = Partial<ContentFile & Metrics>;
type EntryInvariant = Invariant<{ file: ContentFile & Metrics; schema: Schema }, EntryFields>;

const splitOffsets: EntryInvariant = {
  code: 'manifest-misrecorded',
  source: "Iceberg spec, Data File Fields: split_offsets, and Java's BaseContentScanTask",
  affects: effect(JAVA, 'Fail, or leave out the rows that lie before the first offset.'),
  check({ file }) {
    const { split_offsets: recorded, file_size_in_bytes: size } = file;
    const offsets = recorded ?? [];
    const [first] = offsets;
    // Java ignores offsets that do not rise, or that pass the end of the file.
    const isUsed = offsets.every((offset, index) => offset < (offsets[index + 1] ?? size));
    // A row group belongs to the split that has its middle.
    if (!isDataFile(file) || first === undefined || !isUsed || (first >= 0 && first <= size / 2))
      return null;
    return {
      title: "A data file's split offsets are wrong",
      evidence: [`The first is ${first}, and the file has ${size} bytes.`],
      repair: lossless('Record the file without split offsets.', { split_offsets: null }),
    };
  },
};

/** A data file's bounds are checked against its rows, for every format alike. */
const deleteBounds: EntryInvariant = {
  code: 'delete-file-misrecorded',
  source: 'Iceberg spec, Appendix D: Single-value serialization',
  affects: effect(['PyIceberg', ...JAVA], 'Can fail on a filter by the column.'),
  check({ file, schema }) {
    if (isDataFile(file)) return null;
    const wrong = leavesOf(schema)
      .flatMap(({ path }) => path.slice(-1))
      .filter((field) => recordedStatistics(file, field).hasMalformedBound);
    if (wrong.length === 0) return null;
    const kept = (bounds: Metrics['lower_bounds']) =>
      bounds?.filter(({ key }) => !wrong.some(({ id }) => id === key)) ?? null;
    return {
      title: "A delete file has a bound that is no value of its column's type",
      evidence: wrong.map(({ name }) => `It is a bound of ${name}.`),
      repair: lossless('Record the file without that bound.', {
        lower_bounds: kept(file.lower_bounds),
        upper_bounds: kept(file.upper_bounds),
      }),
    };
  },
};

const MAPS = [
  'value_counts',
  'null_value_counts',
  'nan_value_counts',
  'lower_bounds',
  'upper_bounds',
] as const;

const distinctKeys: EntryInvariant = {
  code: 'manifest-misrecorded',
  source: 'Iceberg spec, Data File Fields: the metrics are maps',
  affects: effect(['PyIceberg', ...JAVA], 'Take the last value, and may skip the file by it.'),
  check({ file }) {
    const wrong = MAPS.filter((map) => {
      const pairs: { key: number; value: unknown }[] = file[map] ?? [];
      const last = new Map(pairs.map(({ key, value }) => [key, value]));
      return (
        last.size < pairs.length &&
        pairs.some(({ key, value }) => !isDeepStrictEqual(value, last.get(key)))
      );
    });
    if (wrong.length === 0) return null;
    return {
      title: "A file's metrics have two values for one field id",
      evidence: wrong.map((map) => `It is in ${map}.`),
      repair: lossless(
        'Record the file without those metrics.',
        Object.fromEntries(wrong.map((map) => [map, null])),
      ),
    };
  },
};

export const ENTRY_INVARIANTS = [splitOffsets, deleteBounds, distinctKeys];
