import { nearestNames } from '../../util/nearest-names';
import { invalid, unsupported } from '../errors';
import type { Expression, Node } from '../tree';
import { COLLECTION_FUNCTIONS } from './collections';
import { CONDITIONAL_FUNCTIONS } from './conditional';
import type { Evaluated } from './definition';
import { NUMERIC_FUNCTIONS } from './numeric';
import { TEMPORAL_FUNCTIONS } from './temporal';
import { TEXT_FUNCTIONS } from './text';

const FUNCTIONS = new Map(
  Object.entries({
    ...CONDITIONAL_FUNCTIONS,
    ...TEXT_FUNCTIONS,
    ...NUMERIC_FUNCTIONS,
    ...TEMPORAL_FUNCTIONS,
    ...COLLECTION_FUNCTIONS,
  }),
);

const ALIASES = new Map(
  Object.entries({
    array_size: 'size',
    cardinality: 'size',
    ceiling: 'ceil',
    char_length: 'length',
    character_length: 'length',
    date: 'to_date',
    dayofmonth: 'day',
    lcase: 'lower',
    len: 'length',
    substr: 'substring',
    ifnull: 'nvl',
    ucase: 'upper',
  }),
);

/** Rejects now() and the like: a filter or a plan must mean the same each time that it runs. */
export function refuseClock(name: string): void {
  if (!/^(now|curdate|localtimestamp|current_(date|time|timestamp))$/i.test(name)) return;
  throw unsupported(name.toLowerCase(), "Write the time out, as in '2026-03-01 09:30:00'.");
}

function describeArity([least, most]: [number, number]): string {
  if (most === Infinity) return `${least} or more arguments`;
  if (least < most) return `${least} or ${most} arguments`;
  return least === 1 ? '1 argument' : `${least} arguments`;
}

export function call(written: string, operands: Expression[]): Expression {
  refuseClock(written);
  const lowered = written.toLowerCase();
  const name = ALIASES.get(lowered) ?? lowered;
  const known = FUNCTIONS.get(name);
  if (!known) {
    const nearest = nearestNames(name, [...FUNCTIONS.keys()]).join(', ');
    throw unsupported(`The function ${name}`, `The nearest known functions are ${nearest}.`);
  }
  const [first, ...others] = operands;
  if (!first || operands.length < known.arity[0] || operands.length > known.arity[1]) {
    throw invalid(`${lowered} takes ${describeArity(known.arity)} here, not ${operands.length}.`);
  }
  if ('rewrite' in known) return known.rewrite([first, ...others]);
  known.check?.([first, ...others]);
  return { kind: 'call', name, ...known.bind([first, ...others]) };
}

export function definitionOf({ name }: Node<'call'>): Evaluated {
  const known = FUNCTIONS.get(name);
  if (known && 'sql' in known) return known;
  throw new Error(`The function ${name} cannot be evaluated.`);
}
