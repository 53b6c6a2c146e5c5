import { describe, expect, it } from 'vitest';
import type { Cell } from '../../src-main/contract/rows';
import type { Column } from '../../src-main/contract/tables';
import { leafNames, stepPath } from '../../src-renderer/features/history/plot';
import { keyPredicate } from '../../src-renderer/features/keys/predicate';
import { ConflictChoices } from '../../src-renderer/features/plan/conflict-choices';

const column = (name: string, kind: Column['kind'], type: string, children?: Column[]): Column => {
  return { name, kind, type, nullable: true, children };
};

describe('the condition for some keys', () => {
  const columns = [
    column('id', 'number', 'long'),
    column('end', 'text', 'string'),
    column('ratio', 'number', 'double'),
    column('at', 'temporal', 'timestamp_ns'),
  ];
  const where = (key: string[], ...rows: Cell[][]) => keyPredicate(columns, key, rows);

  it('keeps every digit, and finds a null', () => {
    expect(where(['id'], ['9007199254740993'], ['2'], [null], ['2'])).toBe(
      'id IN (9007199254740993, 2) OR id IS NULL',
    );
  });

  it('pairs the columns of a key row by row, and quotes names and text', () => {
    expect(where(['id', 'end'], ['1', "x' OR true"], ['2', null])).toBe(
      "id = 1 AND `end` = 'x\\' OR true' OR id = 2 AND `end` IS NULL",
    );
  });

  it('is not written where it might name other rows', () => {
    expect(where(['ratio'], ['1', '', '0.1'])).toBeUndefined();
    expect(where(['at'], ['1', '', '', '2026-01-01T00:00:00.123456789Z'])).toBeUndefined();
    expect(where(['dropped'], ['1'])).toBeUndefined();
    expect(where([], ['1'])).toBeUndefined();
  });
});

describe('choices for conflicts', () => {
  const [first, second] = ['a', 'b'].map((id) => ({ id, column: 'price' }));
  const counted = (name: string, total: number) => {
    return { column: column(name, 'text', 'string'), total, open: total };
  };
  const counts = { total: 3, columns: [counted('price', 2), counted('constructor', 1)] };

  it('leave open what none of them covers', () => {
    const one = new ConflictChoices().withCell(first, 'keep');
    expect([one.open(counts), one.shared(counts, 'price')]).toEqual([2, undefined]);
    const both = one.withCell(second, 'keep');
    expect([both.open(counts), both.shared(counts, 'price')]).toEqual([1, 'keep']);
    expect(both.withColumn('constructor', 'keep').shared(counts)).toBe('keep');
  });

  it('give way to a later, wider one', () => {
    const mixed = new ConflictChoices('keep').withCell(first, 'override');
    expect([mixed.of(first), mixed.of(second), mixed.shared(counts)]).toEqual([
      'override',
      'keep',
      undefined,
    ]);
    expect(ConflictChoices.from(mixed.stated, [first]).withColumn('price', 'keep').stated).toEqual({
      onConflict: 'keep',
      columns: { price: 'keep' },
    });
  });
});

describe('a column’s chart', () => {
  it('is offered for the fields of structs, and not of lists', () => {
    const leaf = [column('city', 'text', 'string')];
    const nested = [
      column('to', 'nested', 'struct<…>', leaf),
      column('l', 'nested', 'array<…>', leaf),
    ];
    expect(leafNames([...leaf, ...nested])).toEqual(['city', 'to.city']);
  });

  it('draws no line across a version without statistics', () => {
    const scales = { x: (index: number) => 2 * index + 1, y: (share: number) => share, slot: 2 };
    expect(stepPath([0, 1, NaN, 1], scales)).toBe('M0 0h2L2 1h2M6 1h2');
  });
});
