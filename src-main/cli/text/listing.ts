import type { LakeListing } from '../../contract/tables';
import { plural } from '../../contract/text';
import { grid } from './grid';
import { dim, type Line } from './lines';

/** Each row has what TABLE and --catalog take. */
export function listingLines({ root, tables }: LakeListing): Line[] {
  if (tables.length === 0) return [[`There are no tables in ${root}.`]];
  const inCatalog = tables.some(({ address }) => address.catalog !== undefined);
  const rows = tables.map(({ format, address }) => [format, address.table, address.catalog ?? '']);
  return [
    ...grid(rows, ['Format', 'Table', inCatalog ? 'Catalog' : '']),
    [],
    [dim(`${plural(tables.length, 'table')} in ${root}`)],
  ];
}
