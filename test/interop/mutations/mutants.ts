import { isDeepStrictEqual } from 'node:util';
import { randomFrom } from '../rig/random';
import { EVERY, fieldsOf, isContainer, replaced, type Field, type Replace } from './fields';
import type { Subject } from './tables';

/** One change to one field. */
export interface Mutant {
  /** Such as `plain-commits commit.add.size: plus one`. */
  name: string;
  subject: Subject;
  field: Field;
  change(records: unknown[]): unknown[];
}

const firstBytePlus = (bytes: Uint8Array, step: number) =>
  Uint8Array.from(bytes, (byte, index) => (index === 0 ? byte + step : byte));

/** Other values of the same type. */
function neighbours(value): Record<string, unknown> {
  if (typeof value === 'boolean') return { flipped: !value };
  if (typeof value === 'number') return { 'plus one': value + 1, 'minus one': value - 1 };
  if (typeof value === 'bigint') {
    const huge = value < 2n ** 31n ? 2n ** 31n - 1n : 2n ** 63n - 1n;
    return { 'plus one': value + 1n, 'minus one': value - 1n, zero: 0n, negative: -2n, huge };
  }
  if (value instanceof Uint8Array) {
    const [up, down] = [firstBytePlus(value, 1), firstBytePlus(value, -1)];
    return { 'plus one': up, 'minus one': down, 'cut short': value.slice(0, -1) };
  }
  if (typeof value !== 'string') return value ? { emptied: Array.isArray(value) ? [] : {} } : {};
  const texts = { emptied: '', lengthened: `${value}x` };
  if (/^(true|false)$/.test(value)) return { ...texts, flipped: String(value === 'false') };
  if (!/^\d+$/.test(value)) return texts;
  return { ...texts, 'plus one': String(BigInt(value) + 1n), zero: '0' };
}

/** A value that a field of the same name has elsewhere in the table. */
function borrowed({ name, path, value }: Field, all: Field[]) {
  if (isContainer(value) || typeof value === 'boolean') return {};
  const others = all.filter(
    (other) =>
      other.path.at(-1) === path.at(-1) &&
      other.value !== null &&
      !isContainer(other.value) &&
      (value === null || typeof other.value === typeof value) &&
      !isDeepStrictEqual(other.value, value),
  );
  return others.length === 0 ? {} : { borrowed: randomFrom(name).pick(others).value };
}

const retype: Replace = (value) => {
  if (value === null) return [null];
  return [typeof value === 'string' || typeof value === 'object' ? 7n : String(value)];
};

const columnOf = ({ document, path }: Field) =>
  document.hasSchema ? path.map((step) => (typeof step === 'number' ? EVERY : step)) : path;

function changesOf(field: Field, all: Field[]): Record<string, Mutant['change']> {
  const { document, path, value } = field;
  const at = (where, replace: Replace) => (records) => replaced(records, where, replace);
  const isItem = typeof path.at(-1) === 'number';
  const column = columnOf(field);
  if (path.length === 1 && document.records.length === 1) return {};
  let changes = { dropped: at(isItem ? path : column, () => []) };
  if (isItem) changes.repeated = at(path, (item) => [item, item]);
  if (path.length === 1) return changes;
  if (value !== null) changes.retyped = at(column, retype);
  // What is done to a whole column is done once, for the last item.
  if (document.hasSchema && field.name.includes('[earlier].')) changes = {};

  const tried = [value];
  const values = { null: null, ...neighbours(value), ...borrowed(field, all) };
  for (const [name, next] of Object.entries(values)) {
    if (tried.some((other) => isDeepStrictEqual(other, next))) continue;
    tried.push(next);
    changes[name] = at(path, () => [next]);
  }
  return changes;
}

/** Where each column is a role of its own. Elsewhere, columns with values of one type share one. */
const BY_COLUMN = /^(commit\.(add|metaData)|metadata\.schemas\[last\])/;

/** Changing every field of a role would take days, and would mostly try the same thing again. */
function roleOf({ name, value }: Field) {
  // A format's version decides how all else is read.
  if (/(Reader|Writer|format-)version$/i.test(name)) return `${name} ${value}`;
  if (BY_COLUMN.test(name)) return name;
  // Spark looks up only these fields in the schema that `_last_checkpoint` gives a checkpoint.
  if (name.includes('.checkpointSchema.'))
    return name.replace(/^.*\[(?!(add|stats|stats_parsed)\])[^\]]+\]/, 'checkpointSchema[*]');
  const role = name
    .replace(/(fields\[\w+\]\.type\.)?fields\[\w+\]/, 'fields[*]')
    .replace(/(Values|nullCount)\..*/, '$1.*')
    .replace(/^checkpoint\(vector\)|(?<=allFiles)\[\w+\]/, (part) => part.replace(/[([].*/, ''))
    .replace(/^entry\(\w+ (?=.*data_file)/, 'entry(');
  return `${role} ${value === null ? null : typeof value}`;
}

/** Of the fields that have one role, the newest in the first subject that has it is changed. */
export function mutantsOf(subjects: Subject[]): Mutant[] {
  const taken = new Set<string>();
  return subjects.flatMap((subject) => {
    const all = subject.documents.flatMap(fieldsOf);
    const newest = new Map(all.map((field) => [roleOf(field), field]));
    const fresh = [...newest].filter(([role]) => !taken.has(role) && taken.add(role));
    return fresh.flatMap(([, field]) =>
      Object.entries(changesOf(field, all)).map(([how, change]) => ({
        name: `${subject.name} ${field.name}: ${how}`,
        subject,
        field,
        change,
      })),
    );
  });
}
