import { isPrimitive, typeName, type DataType } from '../../model/schema';
import { cast, sameType } from '../casts/cast';
import { coerce, commonType } from '../coercion';
import { invalid, unsupported } from '../errors';
import { failureSql } from '../sql-text';
import { BOOLEAN, INT, NULL, type Expression, type Node } from '../tree';
import type { Evaluated, Functions } from './definition';

function wrongType(wanted: string, type: DataType): Error {
  return invalid(`Expected ${wanted}, but this is ${typeName(type)}.`);
}

/** A value to look for among values of type `held`, which are never converted to suit it. */
function sought(value: Expression, held: DataType): Expression {
  const isText = (type: DataType): boolean => type.kind === 'string';
  if (isPrimitive(held) && isText(held) === isText(value.type)) {
    if (sameType(commonType([held, value.type]), held)) return cast(value, held);
  }
  throw unsupported(
    `Looking for ${typeName(value.type)} among ${typeName(held)}`,
    'Cast the value to the type of the elements.',
  );
}

function checkedIndexSql(list: string, index: string, isOutside: string, position: string): string {
  const failure = failureSql('An array has no element at index ', index);
  return `CASE WHEN ${isOutside} THEN ${failure} ELSE list_extract(${list}, ${position}) END`;
}

/** Arrays count from 0, and an index out of range is an error. A missing map key gives null. */
export function subscriptSql(
  { operand }: Node<'subscript'>,
  container: string,
  key: string,
): string {
  if (operand.type.kind === 'map') return `map_extract_value(${container}, ${key})`;
  const isOutside = `${container} IS NOT NULL AND (${key} < 0 OR ${key} >= len(${container}))`;
  return checkedIndexSql(container, key, isOutside, `CAST(${key} AS BIGINT) + 1`);
}

/** Arrays count from 1, or back from -1. */
function elementAt(isOutside: (list: string, index: string) => string): Evaluated {
  return {
    arity: [2, 2],
    bind: ([container, key = NULL]) => {
      const { type } = container;
      if (type.kind === 'map')
        return { type: type.value.type, operands: [container, sought(key, type.key.type)] };
      if (type.kind !== 'list') throw wrongType('an array or a map', type);
      return { type: type.element.type, operands: [container, coerce(key, INT)] };
    },
    sql: ([container = '', key = ''], { operands }) => {
      if (operands[0]?.type.kind === 'map') return `map_extract_value(${container}, ${key})`;
      return checkedIndexSql(
        container,
        key,
        `${container} IS NOT NULL AND (${isOutside(container, key)})`,
        key,
      );
    },
    canFail: true,
  };
}

export const COLLECTION_FUNCTIONS: Functions = {
  size: {
    arity: [1, 1],
    bind: (operands) => {
      const [{ type }] = operands;
      if (type.kind === 'list' || type.kind === 'map') return { type: INT, operands };
      throw wrongType('an array or a map', type);
    },
    sql: ([container], { operands }) =>
      `${operands[0]?.type.kind === 'map' ? 'cardinality' : 'len'}(${container})`,
  },
  array_contains: {
    arity: [2, 2],
    bind: ([list, value = NULL]) => {
      if (list.type.kind !== 'list') throw wrongType('an array', list.type);
      return { type: BOOLEAN, operands: [list, sought(value, list.type.element.type)] };
    },
    // A null element might be the value.
    sql: ([list, value]) =>
      `list_contains(${list}, ${value}) OR nullif(list_count(${list}) < len(${list}), TRUE)`,
  },
  map_contains_key: {
    arity: [2, 2],
    bind: ([map, key = NULL]) => {
      if (map.type.kind !== 'map') throw wrongType('a map', map.type);
      return { type: BOOLEAN, operands: [map, sought(key, map.type.key.type)] };
    },
    sql: ([map, key]) => `map_contains(${map}, ${key})`,
  },
  element_at: elementAt(
    (list, index) => `${index} = 0 OR abs(CAST(${index} AS BIGINT)) > len(${list})`,
  ),
  try_element_at: elementAt((_, index) => `${index} = 0`),
};
