import { isTemporal } from '../../../expression/casts/cast';
import { decimalType, isNumeric } from '../../../expression/numeric-types';
import { DOUBLE, LONG } from '../../../expression/tree';
import { isInteger, isPrimitive, MAX_PRECISION, type DataType } from '../../../model/schema';
import type { Typing, Value } from './binding';
import { inner, isKnown, isNested, isOrderable, listOf, typeFrom, UNKNOWN, widest } from './types';

export type Rule = (operands: Value[]) => Typing;

const isText = ({ kind }: DataType) => kind === 'string';
const onlyIf = (test: (type: DataType) => boolean) => (type: DataType) => test(type) || undefined;

/** Whether Spark takes a type for a parameter. Undefined where that depends on more than we know. */
const PARAMETERS: Partial<Record<string, (type: DataType) => boolean | undefined>> = {
  any: () => true,
  ordered: isOrderable,
  atom: onlyIf(isPrimitive),
  text: (type) => (isNested(type) ? false : onlyIf(isPrimitive)(type)),
  texts: onlyIf((type) => isPrimitive(type) || isText(inner(type))),
  bytes: onlyIf((type) => isText(type) || type.kind === 'binary'),
  number: (type) => isNumeric(type) || isText(type),
  numeric: onlyIf(isNumeric),
  measure: onlyIf((type) => isNumeric(type) || isTemporal(type)),
  string: onlyIf(isText),
  strings: onlyIf((type) => type.kind === 'list' && isText(inner(type))),
  boolean: onlyIf(({ kind }) => kind === 'boolean'),
  collection: onlyIf(({ kind }) => kind === 'list' || kind === 'map'),
  list: onlyIf((type) => type.kind === 'list' && isOrderable(type)),
  map: onlyIf(({ kind }) => kind === 'map'),
  setting: () => undefined,
  format: onlyIf((type) => isText(type) || type.kind === 'int'),
  whole: onlyIf(isInteger),
  int: (type) => (isText(type) ? undefined : isInteger(type) && type.kind !== 'long'),
  time: (type) => (type.kind === 'time' ? undefined : isTemporal(type) || isText(type)),
  moment: onlyIf((type) => isTemporal(type) || isText(type)),
};

function widened(type: DataType, digits: number, places: number): DataType | undefined {
  if (type.kind !== 'decimal') return isNumeric(type) || isText(type) ? DOUBLE : undefined;
  const bounded = (count: number) => Math.min(count, MAX_PRECISION);
  return decimalType(bounded(type.precision + digits), bounded(type.scale + places));
}

/** Results that follow from the first operand. */
const RESULTS: Partial<Record<string, (first: DataType) => DataType | undefined>> = {
  same: (type) => type,
  number: (type) => (isText(type) ? DOUBLE : type),
  list: listOf,
  element: (type) => inner(type),
  keys: (type) => listOf(inner(type)),
  values: (type) => listOf(inner(type, 1)),
  sum: (type) => (isInteger(type) ? LONG : widened(type, 10, 0)),
  average: (type) => widened(type, 4, 4),
};

/** For operands that Spark converts to one type, which is also the result's. */
export function common(operands: Pick<Value, 'type'>[]): Typing {
  const types = operands.map(({ type }) => type);
  const type = widest(types);
  return type === null ? { rejects: types } : { type };
}

/** The rule for a signature such as `text, number? -> string`. */
export function ruleFor(signature: string): Rule {
  const [list = '', result = ''] = signature.split('-> ');
  const parameters = list.match(/\w+[?…]?/g) ?? [];
  const least = parameters.filter((each) => !/[?…]$/.test(each)).length;
  const most = list.includes('…') ? Infinity : parameters.length;
  const derive = RESULTS[result];
  const fixed = derive || result === 'common' ? undefined : typeFrom(result);
  return (operands) => {
    if (operands.length < least || operands.length > most) return { isMiscounted: true };
    const fits = operands.map(({ type }, index) => {
      const parameter = (parameters[index] ?? parameters.at(-1) ?? '').replace(/\W/, '');
      const isJudged = isKnown(type) && type.kind !== 'unsupported' && type.kind !== 'variant';
      return (
        parameter === 'any' ||
        type.kind === 'void' ||
        (isJudged ? PARAMETERS[parameter]?.(type) : undefined)
      );
    });
    const rejected = operands[fits.indexOf(false)];
    if (rejected) return { rejects: [rejected.type] };
    const first = operands[0]?.type ?? UNKNOWN;
    // Some functions of text give bytes for bytes.
    if (first.kind === 'binary' && list.startsWith('text')) return {};
    const typing = fixed ? { type: fixed } : derive ? { type: derive(first) } : common(operands);
    return { ...typing, tolerates: (index) => fits[index] === true };
  };
}
