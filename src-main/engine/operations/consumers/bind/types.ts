import { hasCode } from '../../../../contract/errors';
import { typeSql } from '../../../expression';
import { isTemporal } from '../../../expression/casts/cast';
import { commonType } from '../../../expression/coercion';
import { isNumeric } from '../../../expression/numeric-types';
import { Cursor } from '../../../expression/syntax/cursor';
import { TypeReader } from '../../../expression/syntax/data-types';
import {
  childrenOf,
  isPrimitive,
  mapChildren,
  namedField,
  typeName,
  type DataType,
} from '../../../model/schema';
import { sameName } from '../tree';

/** Not worked out, but made only of what the migration leaves alone. */
export const UNKNOWN: DataType = { kind: 'unsupported', name: '?' };
/** Perhaps changed, by something that has been reported already. */
export const DOUBTED: DataType = { kind: 'unsupported', name: '??' };

export function contains(type: DataType, test: (type: DataType) => boolean): boolean {
  return test(type) || childrenOf(type).some((child) => contains(child.type, test));
}

export const isOpaque = (type: DataType): boolean => type === UNKNOWN || type === DOUBTED;
export const isKnown = (type: DataType): boolean => !contains(type, isOpaque);
export const isDoubted = (type: DataType): boolean => contains(type, (each) => each === DOUBTED);
export const isNested = (type: DataType): boolean => /^(struct|list|map)$/.test(type.kind);

/** Whether Spark can sort it, and test it for equality. */
export function isOrderable(type: DataType): boolean {
  return !contains(type, ({ kind }) => kind === 'map' || kind === 'variant');
}

export function sameType(left: DataType, right: DataType): boolean {
  return left === right || typeName(left) === typeName(right);
}

/** Spark converts freely among numbers, and among dates and timestamps. */
export function sameFamily(left: DataType, right: DataType): boolean {
  return [isNumeric, isTemporal].some((family) => family(left) && family(right));
}

export function listOf(type: DataType): DataType {
  return { kind: 'list', element: namedField('element', type) };
}

export function mapOf(key: DataType, value: DataType): DataType {
  return { kind: 'map', key: namedField('key', key), value: namedField('value', value) };
}

/** The type of a list's element, or of a map's key (0) or value (1). */
export function inner(type: DataType | undefined, index = 0): DataType {
  if (type?.kind === 'list' || type?.kind === 'map')
    return childrenOf(type)[index]?.type ?? UNKNOWN;
  return type === DOUBTED ? DOUBTED : UNKNOWN;
}

function withoutComments(type: DataType): DataType {
  return mapChildren(type, (child) => namedField(child.name, withoutComments(child.type)));
}

export function shown(type: DataType): string {
  return typeSql(withoutComments(type));
}

/** Undefined where the expression code refuses. */
export function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (hasCode(error, 'invalid-expression')) return undefined;
    throw error;
  }
}

export function typeFrom(text: string): DataType {
  return attempt(() => new TypeReader(new Cursor(text), new Map()).type()) ?? UNKNOWN;
}

/** Null if they do not go together, and undefined if we cannot tell. */
function wider(left: DataType, right: DataType): DataType | null | undefined {
  if (!isKnown(left) || !isKnown(right)) return undefined;
  if (left.kind === 'void') return right;
  if (right.kind === 'void' || sameType(left, right)) return left;
  if (isPrimitive(left) && isPrimitive(right))
    return attempt(() => commonType([left, right])) ?? null;
  if (!isNested(left) && !isNested(right)) return undefined;
  const [ours, theirs] = [childrenOf(left), childrenOf(right)];
  if (left.kind !== right.kind || ours.length !== theirs.length) return null;
  if (ours.some(({ name }, index) => !sameName(name, theirs[index]?.name ?? ''))) return undefined;
  const children = ours.map(({ type }, index) => wider(type, theirs[index]?.type ?? UNKNOWN));
  if (children.includes(null)) return null;
  if (children.includes(undefined)) return undefined;
  return mapChildren(left, (child) => ({ ...child, type: children.shift() ?? UNKNOWN }));
}

export function widest(types: DataType[]): DataType | null | undefined {
  // Spark meets the strings first, so that their order among the others makes no difference.
  const texts = types.filter(({ kind }) => kind === 'string');
  return [...texts, ...types.filter(({ kind }) => kind !== 'string')].reduce<
    DataType | null | undefined
  >((left, right) => left && wider(left, right), { kind: 'void' });
}
