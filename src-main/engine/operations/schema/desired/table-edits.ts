import { isDeepStrictEqual } from 'node:util';
import type { SchemaEdit } from '../../../../contract/schema-edits';
import { withoutRecords, type Declaration } from '../../../model/declaration';
import { isRefused, type Evolution, type TableDesign } from '../../../model/evolution';
import { idsOf, namesOf, pathByIds, pathByNames } from '../../../model/field-paths';
import type { Schema } from '../../../model/schema';
import { essence } from '../declared-differences';
import type { WrittenSchema } from '../foreign-schemas';

export interface DesiredSchema extends WrittenSchema {
  /** What the table would declare, with its fields aligned to the table's. */
  declaration: Declaration;
}

/** The edits to a table's other parts. A column cannot change while one of them holds on to it. */
export interface TableEdits {
  /** Before the columns change, with their present names. */
  first: SchemaEdit[];
  /** Once the new columns are there, and before the old ones go. */
  next: SchemaEdit[];
  unreachable: string[];
}

const NONE: TableEdits = { first: [], next: [], unreachable: [] };
const idsIn = (schema: Schema, names: string[]) => idsOf(pathByNames(schema, names) ?? []);
const namesIn = (schema: Schema, ids: string[]) => namesOf(pathByIds(schema, ids) ?? []);

/** As in a comparison, a condition that both sides have is the same whatever they call it. */
function constraintEdits({ design }: Evolution, own: Declaration, { constraints }: Declaration) {
  if (!constraints) return NONE;
  const lacking = (one: Record<string, string>, other: Record<string, string>) => {
    const shared = new Set(Object.values(other).map(essence));
    return Object.entries(one).filter(([, sql]) => !shared.has(essence(sql)));
  };
  const dropped = lacking(design.constraints ?? {}, constraints).map(([name]) => name);
  const taken = new Set(Object.keys(design.constraints ?? {}).filter((n) => !dropped.includes(n)));
  const freeName = (written: string) => {
    let name = written.toLowerCase().replaceAll(' ', '_');
    while (taken.has(name)) name += '_2';
    taken.add(name);
    return name;
  };
  return {
    ...NONE,
    first: dropped.map((name): SchemaEdit => ({ op: 'drop-constraint', name })),
    next: lacking(constraints, own.constraints ?? {}).map(([name, condition]): SchemaEdit => ({
      op: 'add-constraint',
      name: freeName(name),
      condition,
    })),
  };
}

/** A new partition field goes last, so those after the first difference are all made anew. */
function partitionEdits({ design, canRepartition }: Evolution, desired: Declaration): TableEdits {
  const { schema, partitioning: wanted } = desired;
  if (!wanted) return NONE;
  const present = design.partitioning;
  const differing = present.findIndex(({ source, transform }, place) => {
    const field = wanted[place];
    return (
      field?.transform !== transform || !isDeepStrictEqual(idsIn(schema, field.column), source)
    );
  });
  const same = differing < 0 ? present.length : differing;
  if (same === present.length && same === wanted.length) return NONE;
  if (!canRepartition)
    return { ...NONE, unreachable: ['The partitioning differs. Only a new table can have it.'] };
  return {
    ...NONE,
    first: present.slice(same).map(({ source, transform }) => {
      return { op: 'drop-partition', column: namesIn(design.schema, source), transform };
    }),
    next: wanted.slice(same).map(({ column, transform }) => {
      return { op: 'add-partition', column, transform };
    }),
  };
}

function identifierEdits({ design }: Evolution, { schema, identifier }: Declaration): TableEdits {
  if (!identifier || !design.identifiers) return NONE;
  const columns = identifier.map(({ column }) => column);
  const wanted = columns.map((column) => idsIn(schema, column));
  const leaving = design.identifiers
    .filter((ids) => !wanted.some((other) => isDeepStrictEqual(ids, other)))
    .map((ids) => namesIn(design.schema, ids));
  return {
    ...NONE,
    first: leaving.length > 0 ? [{ op: 'drop-identifiers', columns: leaving }] : [],
    next: columns.length > 0 ? [{ op: 'set-identifiers', columns }] : [],
  };
}

/** What the table would declare if it took one property, and nothing else. */
const withProperty = (evolution: Evolution, key: string, value: string) =>
  evolution.following({ schema: [], properties: { [key]: value } });

/** A property that the schema leaves out stays, since engines add many of their own. */
function propertyEdits(evolution: Evolution, { properties = {} }: Declaration): TableEdits {
  const { design } = evolution;
  const edits: TableEdits = { first: [], next: [], unreachable: [] };
  for (const [key, value] of Object.entries(withoutRecords(properties))) {
    const edit = { op: 'set-property', key, value } as const;
    const apply = () => evolution.apply(design, { op: 'property', key, value });
    // Some are not stored: they only ask for a feature, or show the table's state.
    const isStored = Object.hasOwn(withProperty(evolution, key, value).properties ?? {}, key);
    if (!isRefused(apply) && apply().upgrades?.length) edits.first.push(edit);
    else if (isStored) edits.next.push(edit);
  }
  return edits;
}

/** Whether a property asks for a protocol which the edits, leading to `after`, do not give. */
export function raisesProtocolFurther(
  evolution: Evolution,
  after: TableDesign,
  { key, value }: { key: string; value: string },
): boolean {
  const had = evolution.declaration().protocol?.features ?? [];
  const reached = new Set([...had, ...(after.supported ?? [])].map(({ title }) => title));
  const { protocol, properties = {} } = withProperty(evolution, key, value);
  const isMet = protocol?.features.every(({ title }) => reached.has(title));
  return !isMet && !Object.hasOwn(properties, key);
}

/** Some of these may change nothing. */
export function tableEdits(
  evolution: Evolution,
  own: Declaration,
  desired: DesiredSchema,
): TableEdits {
  const { declaration, options } = desired;
  const { clustering, sortOrder } = evolution.design;
  const layout: SchemaEdit[] = [];
  if (options?.clustering && (options.clustering.length > 0 || clustering?.length))
    layout.push({ op: 'cluster', columns: options.clustering });
  if (options?.order && (options.order.fields.length > 0 || sortOrder)) layout.push(options.order);
  if (options?.comment) layout.push({ op: 'set-property', key: 'comment', value: options.comment });
  const parts = [
    constraintEdits(evolution, own, declaration),
    partitionEdits(evolution, declaration),
    identifierEdits(evolution, declaration),
    { ...NONE, next: layout },
    propertyEdits(evolution, desired.stated),
  ];
  return {
    first: parts.flatMap(({ first }) => first),
    next: parts.flatMap(({ next }) => next),
    unreachable: parts.flatMap(({ unreachable }) => unreachable),
  };
}
