import { BOOLEAN, INT } from '../../../expression/tree';
import type { DataType } from '../../../model/schema';
import type { Typing } from './binding';
import { inner, isKnown, listOf, mapOf, sameType, UNKNOWN } from './types';

/** Both are given the operands' types, with a lambda's result in its place once it is bound. */
interface HigherOrder {
  parameters(types: DataType[]): DataType[];
  result(types: DataType[]): Typing;
}

const ofList = ([list]: DataType[]) => [inner(list), INT];
const ofMap = ([map]: DataType[]) => [inner(map), inner(map, 1)];
const unchanged = ([type]: DataType[]) => ({ type });
const test = { parameters: ofList, result: () => ({ type: BOOLEAN }) };

const aggregate: HigherOrder = {
  parameters: ([list, start = UNKNOWN]) => [start, inner(list)],
  result([, start = UNKNOWN, merged = UNKNOWN, finished = start]) {
    if (sameType(start, merged) && isKnown(start)) return { type: finished };
    // Spark does not widen the starting value to the lambda's result.
    const isPlain = [start, merged].every((type) => isKnown(type) && type.kind !== 'struct');
    return isPlain ? { rejects: [start, merged] } : {};
  },
};

export const HIGHER_ORDER = new Map<string, HigherOrder>(
  Object.entries<HigherOrder>({
    transform: { parameters: ofList, result: ([, item = UNKNOWN]) => ({ type: listOf(item) }) },
    filter: { parameters: ofList, result: unchanged },
    exists: test,
    forall: test,
    array_sort: { parameters: ([list]) => [inner(list), inner(list)], result: unchanged },
    aggregate,
    reduce: aggregate,
    zip_with: {
      parameters: ([left, right]) => [inner(left), inner(right)],
      result: ([, , item = UNKNOWN]) => ({ type: listOf(item) }),
    },
    map_filter: { parameters: ofMap, result: unchanged },
    transform_keys: {
      parameters: ofMap,
      result: ([map, key = UNKNOWN]) => ({ type: mapOf(key, inner(map, 1)) }),
    },
    transform_values: {
      parameters: ofMap,
      result: ([map, value = UNKNOWN]) => ({ type: mapOf(inner(map), value) }),
    },
    map_zip_with: {
      parameters: ([left, right]) => [inner(left), inner(left, 1), inner(right, 1)],
      result: () => ({}),
    },
  }),
);
