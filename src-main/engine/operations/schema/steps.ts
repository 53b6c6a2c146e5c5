import { isDeepStrictEqual } from 'node:util';
import { unsafe } from '../../../contract/errors';
import { type EditOf, type SchemaEdit } from '../../../contract/schema-edits';
import { parsePredicate } from '../../expression';
import { fieldTypeSql, parseLimitedType } from '../../expression/syntax/data-types';
import type { TableDesign, Evolution, EvolutionStep } from '../../model/evolution';
import { fieldsUnder, isNamed, lastOf, mapFields, pathByNames } from '../../model/field-paths';
import {
  allFields,
  childrenOf,
  findByName,
  namedField,
  pathName,
  typeName,
  type Field,
  type FieldPath,
  type Schema,
} from '../../model/schema';
import { layoutStep } from './layout-steps';
import { requirePath } from './paths';

function requireNamed(path: FieldPath, verb: string): void {
  if (isNamed(path)) return;
  throw unsafe(
    `${pathName(path)} is part of a list or map, and cannot be ${verb} alone.`,
    `Make the change to ${pathName(path.slice(0, -1))}.`,
  );
}

export function requireFreeName(siblings: Field[], name: string): void {
  if (name.trim() === '') throw unsafe('A column needs a name.', 'Type one.');
  const clash = siblings.find((field) => field.name.toLowerCase() === name.toLowerCase());
  if (!clash) return;
  throw unsafe(
    clash.name === name
      ? `There is a column called ${name} already.`
      : `${name} differs from the column ${clash.name} only by case, which Spark and most other engines ignore.`,
    'Choose another name, or rename the other column first.',
  );
}

/** The struct that is to hold a new column; empty for the table itself. */
export function requireParent(schema: Schema, column: string[]): FieldPath {
  const parent = requirePath(schema, column.slice(0, -1));
  const type = parent.at(-1)?.type;
  if (!type || type.kind === 'struct') return parent;
  const inner = childrenOf(type).findLast((child) => child.type.kind === 'struct');
  throw unsafe(
    `${pathName(parent)} is ${typeName(type)}, and only a struct has fields.`,
    inner ? `Add it under ${pathName([...parent, inner])}.` : 'Add it beside that column instead.',
  );
}

function addition(evolution: Evolution, schema: Schema, edit: EditOf<'add'>): EvolutionStep | null {
  if (edit.ifNotExists && pathByNames(schema, edit.column)) return null;
  const parent = requireParent(schema, edit.column);
  const name = edit.column.at(-1) ?? '';
  requireFreeName(fieldsUnder(schema, parent), name);
  if (edit.nullable === false && edit.default === undefined) {
    throw unsafe(
      `A new column cannot be NOT NULL: the rows so far have no value for ${name}.`,
      'Add it as nullable, fill it, then set NOT NULL.',
    );
  }
  const { type, limit } = parseLimitedType(edit.type);
  const written = {
    ...namedField(name, type, edit.nullable),
    ...(limit && { limit }),
    ...(edit.default !== undefined && { default: edit.default }),
    ...(edit.comment && { comment: edit.comment }),
  };
  const field = mapFields(written, (inner) => {
    const children = childrenOf(inner.type);
    children.forEach((child, index) => requireFreeName(children.slice(0, index), child.name));
    return children.length > 0 ? inner : { ...inner, type: evolution.storedType(inner.type) };
  });
  return { op: 'add', parent, field };
}

export function moveStep(
  schema: Schema,
  path: FieldPath,
  sibling: string | null,
): EvolutionStep | null {
  requireNamed(path, 'moved');
  const siblings = fieldsUnder(schema, path.slice(0, -1));
  const after = sibling === null ? null : findByName(siblings, sibling);
  if (after === undefined || after === lastOf(path)) {
    throw unsafe(
      `${pathName(path)} cannot go after ${sibling ?? ''}, which is not another column of the same struct.`,
      'Name one that is, or use FIRST.',
    );
  }
  return (siblings[siblings.indexOf(lastOf(path)) - 1] ?? null) === after
    ? null
    : { op: 'move', path, after };
}

function hasSameLimits(one: Field, other: Field): boolean {
  const limits = (top: Field) => allFields([top]).map(({ limit }) => limit);
  return isDeepStrictEqual(limits(one), limits(other));
}

function retyping(evolution: Evolution, path: FieldPath, text: string): EvolutionStep | null {
  const [field, written] = [lastOf(path), parseLimitedType(text)];
  const { type: wanted, limit } = written;
  if (fieldTypeSql(written) === fieldTypeSql(field)) return null;
  if (typeName(wanted) === 'string' && typeName(field.type) === 'string') {
    const paddedTo = limit?.isPadded && isNamed(path) ? limit.length : undefined;
    return { op: 'length', path, field: { ...field, limit, paddedTo } };
  }
  if (limit) {
    throw unsafe(
      `${pathName(path)} is ${fieldTypeSql(field)}, and only a plain string can be given a length.`,
      'Change it to string first, then set the length.',
    );
  }
  const isNested = childrenOf(wanted).length > 0;
  if (isNested && typeName(wanted) === typeName(field.type) && hasSameLimits(field, written))
    return null;
  const inner = childrenOf(field.type).at(-1);
  if (inner ?? isNested) {
    throw unsafe(
      'The type of a struct, list or map is changed part by part, and never to or from another kind.',
      inner
        ? `Change a part of it, such as ${pathName([...path, inner])}.`
        : 'Add a new column of that type.',
    );
  }
  const type = evolution.storedType(wanted);
  if (typeName(type) === typeName(field.type)) return null;
  return { op: 'retype', path, field: { ...field, type, limit: undefined, paddedTo: undefined } };
}

function columnStep(
  evolution: Evolution,
  schema: Schema,
  edit: EditOf<'drop' | 'rename' | 'retype' | 'nullability' | 'comment' | 'default' | 'move'>,
): EvolutionStep | null {
  if (edit.op === 'drop' && edit.ifExists && !pathByNames(schema, edit.column)) return null;
  const path = requirePath(schema, edit.column);
  const field = lastOf(path);
  const others = fieldsUnder(schema, path.slice(0, -1)).filter((sibling) => sibling !== field);
  switch (edit.op) {
    case 'drop':
      requireNamed(path, 'dropped');
      if (others.length > 0) return { op: 'drop', path };
      throw unsafe(
        `${pathName(path)} is the only column of its ${path.length > 1 ? 'struct' : 'table'}.`,
        path.length > 1 ? 'Drop the whole struct instead.' : 'Add another column first.',
      );
    case 'rename':
      requireNamed(path, 'renamed');
      if (edit.to === field.name) return null;
      requireFreeName(others, edit.to);
      return { op: 'rename', path, field: { ...field, name: edit.to } };
    case 'retype':
      return retyping(evolution, path, edit.type);
    case 'nullability': {
      if (edit.nullable === field.nullable) return null;
      const parent = path.at(-2)?.type;
      if (parent?.kind === 'map' && parent.key === field)
        throw unsafe("A map's keys are never null.", 'Leave the key as it is.');
      return { op: 'nullability', path, field: { ...field, nullable: edit.nullable } };
    }
    case 'comment':
      requireNamed(path, 'given a comment');
      if (edit.comment === (field.comment ?? '')) return null;
      return { op: 'comment', path, field: { ...field, comment: edit.comment || undefined } };
    case 'default':
      requireNamed(path, 'given a default');
      if (edit.expression === (field.default ?? null)) return null;
      return { op: 'default', path, field: { ...field, default: edit.expression ?? undefined } };
    case 'move':
      return moveStep(schema, path, edit.after);
  }
}

function constraintStep(
  { constraints, schema }: TableDesign,
  edit: EditOf<'add-constraint' | 'drop-constraint'>,
): EvolutionStep | null {
  const name = edit.name.toLowerCase();
  if (!constraints)
    throw unsafe(
      'This table format has no CHECK constraints.',
      'Check rows where they are written.',
    );
  const exists = Object.hasOwn(constraints, name);
  if (edit.op === 'drop-constraint') {
    if (exists) return { op: 'constraint', name, condition: null };
    if (edit.ifExists) return null;
    const known = Object.keys(constraints).join(', ') || 'none';
    throw unsafe(`There is no constraint ${name}.`, `The table has ${known}.`);
  }
  if (exists)
    throw unsafe(
      `There is a constraint ${name} already.`,
      'Drop it first, or choose another name.',
    );
  parsePredicate(edit.condition, schema);
  return { op: 'constraint', name, condition: edit.condition };
}

/** Turns an edit into a step, with the checks that hold in every format. Null means no change. */
export function stepOf(
  evolution: Evolution,
  design: TableDesign,
  edit: Exclude<SchemaEdit, { op: 'restore' }>,
): EvolutionStep | null {
  const { schema, properties } = design;
  switch (edit.op) {
    case 'add':
      return addition(evolution, schema, edit);
    case 'set-property':
      return properties[edit.key] === edit.value
        ? null
        : { op: 'property', key: edit.key, value: edit.value };
    case 'unset-property':
      if (Object.hasOwn(properties, edit.key))
        return { op: 'property', key: edit.key, value: null };
      if (edit.ifExists) return null;
      throw unsafe(`The table has no property ${edit.key}.`, 'Check its spelling and its case.');
    case 'add-constraint':
    case 'drop-constraint':
      return constraintStep(design, edit);
    case 'add-partition':
    case 'drop-partition':
    case 'cluster':
    case 'order':
    case 'set-identifiers':
    case 'drop-identifiers':
      return layoutStep(design, edit);
    case 'drop-feature':
      return { op: edit.op, feature: edit.feature, truncateHistory: edit.truncateHistory ?? false };
    default:
      return columnStep(evolution, schema, edit);
  }
}
