import { describe, expect, it } from 'vitest';
import type { ValueKind } from '../../src-main/contract/tables';
import { clipboardText } from '../../src-renderer/features/grid/clipboard';
import { boundsOf, destination, everything } from '../../src-renderer/features/grid/selection';
import { nextSort } from '../../src-renderer/features/grid/sort';

const column = (name: string, kind: ValueKind) => ({ name, kind, type: kind, nullable: true });

describe('selection', () => {
  const size = { rows: 100, columns: 5 };

  it('is the same rectangle whichever corner came first', () => {
    expect(boundsOf({ anchor: { row: 7, column: 1 }, focus: { row: 2, column: 3 } })).toEqual({
      rows: { start: 2, end: 8 },
      columns: { start: 1, end: 4 },
    });
    expect(boundsOf(everything(size))).toEqual({
      rows: { start: 0, end: 100 },
      columns: { start: 0, end: 5 },
    });
  });

  it.each([
    ['ArrowDown', false, { row: 11, column: 2 }],
    ['ArrowDown', true, { row: 99, column: 2 }],
    ['PageUp', false, { row: 0, column: 2 }],
    ['End', false, { row: 10, column: 4 }],
    ['Home', true, { row: 0, column: 0 }],
    ['x', false, null],
  ])('moves on %s (to the edge: %s)', (key, toEdge, expected) => {
    expect(destination({ row: 10, column: 2 }, { key, toEdge, pageRows: 20 }, size)).toEqual(
      expected,
    );
  });
});

describe('copying', () => {
  const columns = [column('id', 'number'), column('=note', 'text')];

  it('gives one cell exactly', () => {
    expect(clipboardText([columns[1]], [['=1+1\t"x"']], 'cells')).toBe('=1+1\t"x"');
  });

  it('keeps null, empty text, separators and formulas apart in a range', () => {
    const rows = [
      ['-1', null],
      ['2', ''],
      ['3', 'a\t"b"'],
      ['4', '=1+1'],
    ];
    expect(clipboardText(columns, rows, 'with-header').split('\n')).toEqual([
      "id\t'=note",
      '-1\t',
      '2\t""',
      '3\t"a\t""b"""',
      "4\t'=1+1",
    ]);
  });

  it('keeps every digit in JSON Lines', () => {
    expect(clipboardText(columns, [['9007199254740993', null]], 'json')).toBe(
      '{"id":9007199254740993,"=note":null}',
    );
  });
});

describe('sorting', () => {
  const [a, b] = [
    { column: 'a', descending: false },
    { column: 'b', descending: false },
  ];

  it('cycles through ascending, descending and unsorted', () => {
    expect(nextSort([], 'a', false)).toEqual([a]);
    expect(nextSort([a], 'a', false)).toEqual([{ ...a, descending: true }]);
    expect(nextSort([{ ...a, descending: true }], 'a', false)).toEqual([]);
  });

  it('keeps other columns only when extended', () => {
    expect(nextSort([a], 'b', false)).toEqual([b]);
    expect(nextSort([a], 'b', true)).toEqual([a, b]);
  });
});
