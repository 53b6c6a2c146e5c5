import { isTemporal } from '../../../expression/casts/cast';
import { decimalType, isNumeric } from '../../../expression/numeric-types';
import { constantOf, DOUBLE, INT, LONG, TIMESTAMP } from '../../../expression/tree';
import { isInteger, MAX_PRECISION, namedField, type DataType } from '../../../model/schema';
import type { TracedField } from '../origins';
import type { Typing, Value } from './binding';
import {
  AGGREGATES,
  OTHER_AGGREGATES,
  OTHER_SCALARS,
  SCALARS,
  WINDOW_FUNCTIONS,
} from './function-list';
import { arithmeticRule, castTo, compared, concatenation, conditions } from './operators';
import { common, ruleFor, type Rule } from './signatures';
import { inner, isKnown, listOf, mapOf, sameFamily, typeFrom, UNKNOWN } from './types';

export interface SparkFunction {
  rule: Rule;
  isAggregate: boolean;
}

const typeOf = (value: Value | undefined): DataType => value?.type ?? UNKNOWN;

export function textOf(value: Value | undefined): string | undefined {
  const text = constantOf(value?.constant);
  return typeof text === 'string' ? text : undefined;
}

function round([value, places]: Value[]): Typing {
  const type = typeOf(value);
  if (type.kind === 'string') return { type: DOUBLE };
  if (type.kind !== 'decimal') return isNumeric(type) ? { type } : {};
  const wanted = places ? constantOf(places.constant) : 0n;
  if (typeof wanted !== 'bigint' || wanted < 0n) return {};
  const scale = Math.min(type.scale, Number(wanted));
  return {
    type: decimalType(Math.min(type.precision - type.scale + 1 + scale, MAX_PRECISION), scale),
  };
}

function toWhole([value, places]: Value[]): Typing {
  const type = typeOf(value);
  if (places) return {};
  if (type.kind !== 'decimal') return isNumeric(type) ? { type: LONG } : {};
  return { type: type.scale === 0 ? type : decimalType(type.precision - type.scale + 1, 0) };
}

/** A list's element or a map's value. `takesLong` is for a list's index. */
function lookUp(takesLong: boolean): Rule {
  return ([collection, key]) => {
    const [type, given] = [typeOf(collection), typeOf(key)];
    if (type.kind !== 'list' && type.kind !== 'map') return {};
    const fits =
      type.kind === 'list'
        ? isInteger(given) && (takesLong || given.kind !== 'long')
        : given.kind === inner(type).kind;
    const tolerates = (index: number) => fits || (index === 0 && type.kind === 'list');
    return { type: inner(type, type.kind === 'map' ? 1 : 0), tolerates };
  };
}

function namedStruct(operands: Value[]): Typing {
  const fields: TracedField[] = [];
  for (let index = 0; index < operands.length; index += 2) {
    const [name, value] = [textOf(operands[index]), operands[index + 1]];
    if (name === undefined || !value) return {};
    fields.push({ ...namedField(name, value.type), sources: value.sources });
  }
  return { type: { kind: 'struct', fields } };
}

function wrapped(typing: Typing, wrap: (type: DataType) => DataType | undefined): Typing {
  return { ...typing, type: typing.type && wrap(typing.type) };
}

function map(operands: Value[]): Typing {
  const [keys = {}, values = {}] = [0, 1].map((side) =>
    common(operands.filter((_, index) => index % 2 === side)),
  );
  return keys.rejects ? keys : wrapped(values, (type) => keys.type && mapOf(keys.type, type));
}

function datePart(operands: Value[]): Typing {
  const unit = textOf(operands[0]) ?? 's';
  const type = /^(s|secs?|seconds?)$/i.test(unit) ? decimalType(8, 6) : INT;
  return /^(date|timestamp)$/.test(typeOf(operands[1]).kind) ? { type } : {};
}

function fromJson([, schema]: Value[]): Typing {
  const text = textOf(schema);
  if (text === undefined) return {};
  const type = typeFrom(/^\s*(struct|array|map)\s*</i.test(text) ? text : `struct<${text}>`);
  return isKnown(type) ? { type, tolerates: () => false } : {};
}

const RULES: Record<string, Rule> = {
  '= == <> != < <= > >= <=> !< !> between in equal_null': compared,
  'and or not is-true is-false is-unknown': conditions,
  'is-null': ruleFor('any -> boolean'),
  'like ilike rlike regexp': ruleFor('text… -> boolean'),
  '+ try_add': arithmeticRule('+'),
  '- try_subtract': arithmeticRule('-'),
  '* try_multiply': arithmeticRule('*'),
  '/ try_divide': arithmeticRule('/'),
  '% mod try_mod pmod': arithmeticRule('%'),
  div: arithmeticRule('div'),
  '& | ^ ~': (operands) => (operands.every(({ type }) => isInteger(type)) ? common(operands) : {}),
  '|| concat': concatenation,
  ':': () => ({}),
  '[]': lookUp(true),
  'element_at try_element_at': lookUp(false),
  case: common,
  'if nvl2': (operands) =>
    operands.length === 3 ? common(operands.slice(1)) : { isMiscounted: true },
  nullif: (operands) => wrapped(compared(operands), () => typeOf(operands[0])),
  'round bround': round,
  'floor ceil ceiling': toWhole,
  array: (operands) => wrapped(common(operands), listOf),
  array_contains: ([list, item]) => {
    const [element, sought] = [inner(list?.type), typeOf(item)];
    return {
      type: { kind: 'boolean' },
      tolerates: () => list?.type.kind === 'list' && sameFamily(element, sought),
    };
  },
  map,
  sequence: (operands) => {
    if (operands.every(({ type }) => isInteger(type))) return wrapped(common(operands), listOf);
    const ends = operands.slice(0, 2);
    return ends.every(({ type }) => isTemporal(type)) ? wrapped(common(ends), listOf) : {};
  },
  flatten: ([lists]) => (inner(lists?.type).kind === 'list' ? { type: inner(lists?.type) } : {}),
  named_struct: namedStruct,
  from_json: fromJson,
  'extract date_part datepart': datePart,
  timestampdiff: ruleFor('time, time -> bigint'),
  timestampadd: (operands) =>
    wrapped(ruleFor('number, time -> timestamp')(operands), () =>
      typeOf(operands[1]).kind === 'timestamp' ? typeOf(operands[1]) : TIMESTAMP,
    ),
  ...Object.fromEntries(
    'string boolean tinyint smallint int bigint float double decimal date timestamp'
      .split(' ')
      .map((name) => [name, castTo(typeFrom(name))]),
  ),
};

/** One percentage gives a value, and a list of them a list. */
function percentile(result: (type: DataType) => DataType): Rule {
  return ([value, percentage]) => {
    if (!isNumeric(typeOf(value))) return {};
    const type = result(typeOf(value));
    return {
      type: typeOf(percentage).kind === 'list' ? listOf(type) : type,
      tolerates: (index) => index === 0,
    };
  };
}

function entries(names: string, rule: Rule, isAggregate: boolean): [string, SparkFunction][] {
  return names
    .trim()
    .split(/\s+/)
    .map((name) => [name, { rule, isAggregate }]);
}

function signed(list: Record<string, string>, isAggregate: boolean) {
  return Object.entries(list).flatMap(([text, names]) =>
    entries(names, ruleFor(text), isAggregate),
  );
}

/** Spark's operators and built-in functions, but for those that take a lambda or give rows. */
export const FUNCTIONS = new Map([
  ...Object.entries(RULES).flatMap(([names, rule]) => entries(names, rule, false)),
  ...signed(SCALARS, false),
  ...signed(WINDOW_FUNCTIONS, false),
  ...signed(AGGREGATES, true),
  ...entries(
    'percentile',
    percentile(() => DOUBLE),
    true,
  ),
  ...entries(
    'percentile_approx approx_percentile',
    percentile((type) => type),
    true,
  ),
  ...entries(OTHER_SCALARS, () => ({}), false),
  ...entries(OTHER_AGGREGATES, () => ({}), true),
]);
