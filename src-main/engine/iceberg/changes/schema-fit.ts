import { isWidening } from '../../model/widening';
import { jsonChildren, parseTypeName } from '../metadata/schemas';
import type { FieldJson, TypeJson } from '../metadata/shapes';

function fieldMismatch(written: FieldJson | undefined, wanted: FieldJson): string | undefined {
  const { name, type, required } = wanted;
  if (!written) {
    const hasDefault = (wanted['initial-default'] ?? null) !== null;
    return required && !hasDefault ? `${name} is required, and they lack it` : undefined;
  }
  if (required && !written.required) return `${name} is required, and they may hold nulls in it`;
  if (typeof type !== 'string' || typeof written.type !== 'string') {
    return whyUnreadable(written.type, type);
  }
  return isWidening(parseTypeName(written.type), parseTypeName(type))
    ? undefined
    : `${name} is ${type}, and they hold it as ${written.type}`;
}

/** Why other engines could not read files of one schema with another; undefined if they can. */
export function whyUnreadable(written: TypeJson, wanted: TypeJson): string | undefined {
  const stored = new Map(jsonChildren(written).map((field) => [field.id, field]));
  return jsonChildren(wanted)
    .map((field) => fieldMismatch(stored.get(field.id), field))
    .find((mismatch) => mismatch !== undefined);
}

/** The fields whose values the files of one schema hold and the other no longer reads. */
export function droppedFields(
  written: TypeJson,
  wanted: TypeJson,
): { field: FieldJson; namesake: FieldJson | undefined }[] {
  const read = jsonChildren(wanted);
  return jsonChildren(written).flatMap((field) => {
    const twin = read.find(({ id }) => id === field.id);
    if (twin) return droppedFields(field.type, twin.type);
    return [{ field, namesake: read.find(({ name }) => name === field.name) }];
  });
}
