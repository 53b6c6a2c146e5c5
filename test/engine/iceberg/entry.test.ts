import { expect, test } from 'vitest';
import { ManifestEntry } from '../../../src-main/engine/iceberg/manifests/entry';

test('an integer partition value that is stored as text reads, but not for doctor', () => {
  const field = { id: 1000, name: 'month', transform: { resultType: { kind: 'int' } } };
  const read = (p0, reading?) => {
    const source = { codec: { tupleIds: [1000] }, location: 'manifest.avro' };
    const entry = { source, file: { file_path: 'data.parquet', partition: { p0 } } };
    return ManifestEntry.prototype.partition.call(entry, { fields: [field] }, reading);
  };
  expect([read('650'), read(650, 'strictly')]).toEqual([[650n], [650n]]);
  expect(() => read('650', 'strictly')).toThrow('no valid value for the partition field month');
});
