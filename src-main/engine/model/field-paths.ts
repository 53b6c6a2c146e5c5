import type { EvolutionStep } from './evolution';
import {
  childrenOf,
  findByName,
  mapChildren,
  type Field,
  type FieldPath,
  type Schema,
} from './schema';

/** Finding and replacing fields at any depth, inside lists and maps too. */

export function lastOf(path: FieldPath): Field {
  const field = path.at(-1);
  if (!field) throw new RangeError('The path is empty.');
  return field;
}

export const idsOf = (path: FieldPath): string[] => path.map((field) => field.identity);
export const namesOf = (path: FieldPath): string[] => path.map((field) => field.name);
export const keyOf = (path: FieldPath): string => JSON.stringify(idsOf(path));

/** The children of `parent`, or the top-level fields if `parent` is empty. */
export function fieldsUnder(schema: Schema, parent: FieldPath): Field[] {
  return parent.length === 0 ? schema : childrenOf(lastOf(parent).type);
}

export function pathByIds(schema: Schema, ids: string[]): FieldPath | undefined {
  const path: FieldPath = [];
  for (const id of ids) {
    const field = fieldsUnder(schema, path).find(({ identity }) => identity === id);
    if (!field) return undefined;
    path.push(field);
  }
  return path;
}

export function pathByNames(schema: Schema, names: string[]): FieldPath | undefined {
  const path: FieldPath = [];
  for (const name of names) {
    const field = findByName(fieldsUnder(schema, path), name);
    if (!field) return undefined;
    path.push(field);
  }
  return path;
}

/** Parents before their children. */
export function allPaths(fields: Field[], parents: FieldPath = []): FieldPath[] {
  return fields.flatMap((field) => {
    const path = [...parents, field];
    return [path, ...allPaths(childrenOf(field.type), path)];
  });
}

/** Whether one path is the other, or leads to it. */
export function overlaps<T>(left: T[], right: T[]): boolean {
  return left.every((part, depth) => depth >= right.length || part === right[depth]);
}

/** Whether the field has a name of its own: a list's element and a map's key and value do not. */
export function isNamed(path: FieldPath): boolean {
  return (path.at(-2)?.type.kind ?? 'struct') === 'struct';
}

export function isInCollection(path: FieldPath): boolean {
  return path.slice(0, -1).some(({ type }) => type.kind !== 'struct');
}

export function isInMapKey(path: FieldPath): boolean {
  return path.some(
    ({ type }, depth) => type.kind === 'map' && type.key.identity === path[depth + 1]?.identity,
  );
}

/** Rebuilds each field from its rebuilt children. `change` sees parents first. */
export function mapFields(field: Field, change: (field: Field, isNamed: boolean) => Field): Field {
  const visit = (current: Field, named: boolean): Field => {
    const changed = change(current, named);
    const isStruct = changed.type.kind === 'struct';
    return { ...changed, type: mapChildren(changed.type, (child) => visit(child, isStruct)) };
  };
  return visit(field, true);
}

function withFieldsUnder(
  fields: Field[],
  [first, ...rest]: FieldPath,
  change: (siblings: Field[]) => Field[],
): Field[] {
  if (!first) return change(fields);
  return fields.map((field) => {
    if (field.identity !== first.identity) return field;
    const children = withFieldsUnder(childrenOf(field.type), rest, change);
    if (field.type.kind === 'struct')
      return { ...field, type: { kind: 'struct', fields: children } };
    return { ...field, type: mapChildren(field.type, (child) => children.shift() ?? child) };
  });
}

/** The schema after a step, with no rule applied. */
export function reshape(schema: Schema, step: EvolutionStep): Schema {
  if ('parent' in step)
    return withFieldsUnder(schema, step.parent, (siblings) => [...siblings, step.field]);
  if (!('path' in step) || step.op === 'add-partition') return schema;
  const target = lastOf(step.path);
  return withFieldsUnder(schema, step.path.slice(0, -1), (siblings) => {
    const isTarget = ({ identity }: Field) => identity === target.identity;
    if ('field' in step) return siblings.map((field) => (isTarget(field) ? step.field : field));
    const others = siblings.filter((field) => !isTarget(field));
    if (step.op === 'drop') return others;
    const place = others.findIndex(({ identity }) => identity === step.after?.identity) + 1;
    return others.toSpliced(place, 0, target);
  });
}
