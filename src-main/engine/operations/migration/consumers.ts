import { isDeepStrictEqual } from 'node:util';
import { orElse, tryOr } from '../../../contract/errors';
import { parsePredicate } from '../../expression';
import { inputsOf } from '../../expression/tree';
import type { Evolution, TableDesign } from '../../model/evolution';
import { idsOf, pathByNames } from '../../model/field-paths';
import type { Schema } from '../../model/schema';
import type { Task } from '../../util/task';
import type { FindTable, LakeTable } from '../consumers';
import type { Tables } from '../tables';
import type { LakeNames } from './table-names';
import type { TableReview } from './table-review';

function inputsOfCheck(condition: string, schema: Schema, computed: string[]): string[] {
  const read = () => inputsOf(parsePredicate(condition, schema));
  const inputs = idsOf(tryOr(read, schema, 'invalid-expression', 'unsupported'));
  // A generated column follows others, so an update of any column may change it.
  return inputs.some((input) => computed.includes(input)) ? idsOf(schema) : inputs;
}

const termsOf = ({ partitioning }: TableDesign) =>
  partitioning.map(({ source, transform }) => [source, transform]);

function sidesOf(evolution: Evolution, after: TableDesign): Omit<LakeTable, 'name'> {
  const { design: before, sparkRules: rules } = evolution;
  const { generated = [], identity = [] } = evolution.declaration();
  const computed = [...generated, ...identity].flatMap(
    ({ column }) => pathByNames(before.schema, column)?.[0]?.identity ?? [],
  );
  const known = new Set(Object.values(before.constraints ?? {}));
  const gains = {
    constraints: Object.entries(after.constraints ?? {})
      .filter(([, condition]) => !known.has(condition))
      .map(([name, condition]) => ({
        name,
        inputs: inputsOfCheck(condition, after.schema, computed),
      })),
    isAppendOnly: rules.isAppendOnly(after.properties) && !rules.isAppendOnly(before.properties),
    isRepartitioned: !isDeepStrictEqual(termsOf(before), termsOf(after)),
  };
  return { rules, before: before.schema, after: after.schema, computed, gains };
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
    const name = names.nameOf(entry);
    const review = reviews.find(({ table }) => table.name === name);
    if (review) return { name, ...sidesOf(review.evolution, review.design) };
    const table = await tables.open(entry.address, task);
    const evolution = table.evolution(await table.snapshot(undefined, task));
    return { name, ...sidesOf(evolution, evolution.design) };
  };
}
