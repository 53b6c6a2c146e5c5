import { childrenOf, isPrimitive, type DataType } from '../../../model/schema';
import { sameName } from '../tree';
import { casts } from './operators';
import { isKnown, isNested, sameFamily, sameType } from './types';

export interface AssignmentRules {
  /** Undefined where the table is not known. */
  castsOnWrite: boolean | undefined;
  /** How a struct's fields meet those of its target. */
  matching: 'by-name' | 'by-position';
}

/** Whether Spark writes one type to a column of another. Undefined where we do not know. */
export function stores(from: DataType, to: DataType, rules: AssignmentRules): boolean | undefined {
  if (!isKnown(to)) return undefined;
  if (from.kind === 'void' || sameType(from, to)) return true;
  if (isPrimitive(from) && isPrimitive(to)) {
    if (sameFamily(from, to) || to.kind === 'string') return true;
    return rules.castsOnWrite && casts(from, to);
  }
  if (!isNested(from) || !isNested(to))
    return isPrimitive(from) && isNested(to) ? false : undefined;
  const [given, wanted] = [childrenOf(from), childrenOf(to)];
  if (from.kind !== to.kind || given.length !== wanted.length) return false;
  const each = wanted.map(({ name, type }, index) => {
    const isNamed = rules.matching === 'by-name' && from.kind === 'struct';
    const field = isNamed ? given.find((other) => sameName(other.name, name)) : given[index];
    return field ? stores(field.type, type, rules) : false;
  });
  return each.includes(false) ? false : each.every(Boolean) || undefined;
}
