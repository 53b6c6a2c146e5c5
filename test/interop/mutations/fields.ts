import { readFileSync, writeFileSync } from 'node:fs';
import { parse, stringify } from 'lossless-json';

/** A metadata file as plain values. Integers are bigints, and bytes are `Uint8Array`s. */
export interface Document {
  records: unknown[];
  /** What a record is, such as `commit`. The fields of records of one kind are alike. */
  kindOf(record): string;
  /** Whether one schema types all the records, so that a field is dropped or retyped in all. */
  hasSchema?: boolean;
  /** Throws `DoesNotFit` if the file's format cannot hold the records. */
  write(records: unknown[]): void | Promise<void>;
}

export class DoesNotFit extends Error {}

export type Path = (string | number)[];

export interface Field {
  /** The same in every run, and for every field that has the same role. */
  name: string;
  document: Document;
  path: Path;
  value: unknown;
}

export const parseJson = (text: string) =>
  parse(text, null, (digits) => (/^-?\d+$/.test(digits) ? BigInt(digits) : Number(digits)));

export function jsonFile(file: string, kind: string): Document {
  return {
    records: [parseJson(readFileSync(file, 'utf8'))],
    kindOf: () => kind,
    write: ([record]) => writeFileSync(file, stringify(record)),
  };
}

export const isContainer = (value: unknown) =>
  typeof value === 'object' && value !== null && !(value instanceof Uint8Array);

/** Such as Delta's `stats` and `schemaString`. */
const holdsJson = (value: unknown) => typeof value === 'string' && value.startsWith('{"');

/** Delta's protocol gives the keys in these no meaning. */
const FREE_FORM = /\.operation(Metrics|Parameters)$/;

/** Physical names are random. */
const steady = (name: string) => name.replace(/^col-.*/, 'col-*');

function stepName(parent: string, container, key: string | number) {
  if (typeof key === 'string') return FREE_FORM.test(parent) ? '.*' : `.${steady(key)}`;
  const item = container[key];
  if (typeof item === 'string' || item?.name) return `[${steady(item.name ?? item)}]`;
  return key === container.length - 1 ? '[last]' : '[earlier]';
}

function* fieldsIn(document: Document, value, name: string, path: Path): Generator<Field> {
  yield { name, document, path, value };
  const container = holdsJson(value) ? parseJson(value) : value;
  if (!isContainer(container)) return;
  for (const [key, item] of Array.isArray(container)
    ? container.entries()
    : Object.entries(container))
    yield* fieldsIn(document, item, name + stepName(name, container, key), [...path, key]);
}

/** Every record, and everything in it at any depth. */
export function fieldsOf(document: Document): Field[] {
  return document.records.flatMap((record, index) => [
    ...fieldsIn(document, record, document.kindOf(record), [index]),
  ]);
}

/** Stands for every item of a list in a path. */
export const EVERY = -1;

/** Gives what takes a value's place: nothing, one value or, in a list, several. */
export type Replace = (value) => unknown[];

/** A copy with the value at the path replaced. What lacks the path stays as it is. */
export function replaced(value, path: Path, replace: Replace) {
  if (holdsJson(value)) return stringify(replaced(parseJson(value), path, replace));
  if (!isContainer(value)) return value;
  const [step, ...rest] = path;
  const visit = (item, key) => {
    if (key !== step && step !== EVERY) return [item];
    return rest.length === 0 ? replace(item) : [replaced(item, rest, replace)];
  };
  if (Array.isArray(value)) return value.flatMap(visit);
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => visit(item, key).map((next) => [key, next])),
  );
}
