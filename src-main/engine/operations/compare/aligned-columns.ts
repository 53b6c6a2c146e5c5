import {
  childrenOf,
  mapChildren,
  type DataType,
  type Field,
  type Schema,
} from '../../model/schema';
import { readsAs } from '../../model/widening';

/** One column of a row diff, and the field that each side reads to fill it. */
export interface AlignedColumn {
  shown: Field;
  before: Field;
  after: Field;
  /** The two sides have types that do not mix, and are compared as text. */
  asText: boolean;
  /** False for a column that the newer side has dropped. */
  compared: boolean;
  /** Paths of the fields that only the older side has: this column, or fields inside it. */
  dropped: string[];
}

const ORDINARY = { asText: false, compared: true, dropped: [] };

/** A field that no file holds, so that it reads as null or as its default. */
function absent(field: Field): Field {
  return { ...field, identity: `\0${field.identity}`, stored: { id: -1, names: [] } };
}

export function isAbsent({ identity }: Field): boolean {
  return identity.startsWith('\0');
}

/** `type`, with each nested field read under the physical name and id that `other` gives it. */
function storedLike(type: DataType, other: DataType): DataType {
  const others = childrenOf(other);
  return mapChildren(type, (child) => {
    const twin =
      type.kind === 'struct'
        ? counterpart(child, childrenOf(type), others)
        : others[childrenOf(type).indexOf(child)];
    return twin ? readAs(child, twin) : absent(child);
  });
}

function readAs(shown: Field, source: Field): Field {
  return { ...source, name: shown.name, type: storedLike(shown.type, source.type) };
}

/** Finds the field in `others` by identity, or by name if a column of that name replaced it. */
function counterpart(field: Field, siblings: Field[], others: Field[]): Field | undefined {
  const isOrphan = (other: Field) => !siblings.some(({ identity }) => identity === other.identity);
  return (
    others.find(({ identity }) => identity === field.identity) ??
    others.find((other) => other.name === field.name && isOrphan(other))
  );
}

function droppedInside(before: DataType, after: DataType, path: string): string[] {
  const [older, newer] = [childrenOf(before), childrenOf(after)];
  return older.flatMap((child, index) => {
    const twin = before.kind === 'struct' ? counterpart(child, older, newer) : newer[index];
    return twin
      ? droppedInside(child.type, twin.type, `${path}.${twin.name}`)
      : [`${path}.${child.name}`];
  });
}

function align(before: Field, after: Field): AlignedColumn {
  const widest = readsAs(before.type, after.type)
    ? after
    : readsAs(after.type, before.type)
      ? before
      : undefined;
  if (!widest)
    return {
      ...ORDINARY,
      shown: { ...after, type: { kind: 'string' } },
      before,
      after,
      asText: true,
    };
  const shown = { ...after, type: widest.type };
  return {
    ...ORDINARY,
    shown,
    before: readAs(shown, before),
    after: readAs(shown, after),
    dropped: widest === after ? droppedInside(before.type, after.type, after.name) : [],
  };
}

export function alignColumns(from: Schema, to: Schema): AlignedColumn[] {
  const twins = to.map((field) => counterpart(field, to, from));
  return [
    ...to.map((field, index) => {
      const twin = twins[index];
      return twin
        ? align(twin, field)
        : { ...ORDINARY, shown: field, before: absent(field), after: field };
    }),
    ...from
      .filter((field) => !twins.includes(field))
      .map((field) => ({
        shown: field,
        before: field,
        after: absent(field),
        asText: false,
        compared: false,
        dropped: [field.name],
      })),
  ];
}

/** The fields that one side reads, under the names that are shown. */
export function sideSchema(columns: AlignedColumn[], side: 'before' | 'after'): Schema {
  return columns.map((column) => ({ ...column[side], name: column.shown.name }));
}
