import { expect, test } from 'vitest';
import { decodeRows, rowsOf } from '../../../src-main/contract/rows';
import { toColumn } from '../../../src-main/engine/model/columns';
import { encodeRows } from '../../../src-main/engine/scan/arrow';
import { ID_AND_REGION } from '../../support/lake';

test('cells are read from the vectors exactly, even one that starts with U+FEFF', () => {
  const rows = [
    ['1', '\ufeffa😀'],
    [null, ''],
  ];
  const batch = encodeRows(ID_AND_REGION.map(toColumn), rows);
  expect(rowsOf(batch).map((row) => row.at(1))).toEqual(['\ufeffa😀', '']);
  expect(decodeRows(batch)).toEqual(rows);
  expect(rowsOf(encodeRows(batch.columns, []))).toEqual([]);
});
