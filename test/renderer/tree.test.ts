import { describe, expect, it } from 'vitest';
import type { TableEntry } from '../../src-main/contract/tables';
import { searchTables, treeRows } from '../../src-renderer/features/tables/tree';
import { qualifiedName } from '../../src-renderer/text/names';

const tables = ['shop/old_orders', 'shop/eu/orders', 'events_10', 'events_9'].map(
  (path): TableEntry => {
    const parents = path.split('/');
    return { address: { table: path }, name: parents.pop() ?? '', parents, format: 'delta' };
  },
);

const outline = (closed: string[]) =>
  treeRows(tables, new Set(closed)).map(
    (row) => ' '.repeat(row.depth) + (row.kind === 'folder' ? `${row.name}/` : row.table.name),
  );

describe('the table tree', () => {
  it('nests tables under their folders, in natural order', () => {
    expect(outline([])).toEqual([
      'events_9',
      'events_10',
      'shop/',
      ' old_orders',
      ' eu/',
      '  orders',
    ]);
  });

  it('hides what a closed folder holds', () => {
    expect(outline(['["shop"]'])).toEqual(['events_9', 'events_10', 'shop/']);
  });

  it('searches whole paths, and puts the closest name first', () => {
    expect(searchTables(tables, 'Orders').map(qualifiedName)).toEqual([
      'shop/eu/orders',
      'shop/old_orders',
    ]);
    expect(searchTables(tables, 'eu.ord').map(qualifiedName)).toEqual(['shop/eu/orders']);
  });
});
