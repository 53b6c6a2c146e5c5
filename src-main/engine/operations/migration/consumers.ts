import { orElse } from '../../../contract/errors';
import type { Evolution, TableDesign } from '../../model/evolution';
import { pathByNames } from '../../model/field-paths';
import type { Task } from '../../util/task';
import type { FindTable } from '../consumers';
import type { Tables } from '../tables';
import type { LakeNames } from './table-names';
import type { TableReview } from './table-review';

function sidesOf(evolution: Evolution, { schema: after }: TableDesign) {
  const before = evolution.design.schema;
  const { generated = [], identity = [] } = evolution.declaration();
  const computed = [...generated, ...identity].map(
    ({ column }) => pathByNames(before, column)?.[0]?.identity,
  );
  const filled = after.filter(
    (field) => field.default !== undefined || computed.includes(field.identity),
  );
  return { before, after, filled: filled.map(({ name }) => name) };
}

/** Gives queries the lake's tables. One that the migration leaves is read only if a query names it. */
export function tablesForQueries(
  tables: Tables,
  names: LakeNames,
  reviews: TableReview[],
  task: Task,
): FindTable {
  return async (parts) => {
    const entry = await names.find(parts).catch(orElse(undefined, 'not-found'));
    if (!entry) return undefined;
    const known = { name: names.nameOf(entry), format: entry.format };
    const review = reviews.find(({ table }) => table.name === known.name);
    if (review) return { ...known, ...sidesOf(review.evolution, review.design) };
    const table = await tables.open(entry.address, task);
    const evolution = table.evolution(await table.snapshot(undefined, task));
    return { ...known, ...sidesOf(evolution, evolution.design) };
  };
}
