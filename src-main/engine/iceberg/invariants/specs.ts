import { warning } from '../../../contract/plans';
import type { JsonObject } from '../../codecs/json';
import { isPrimitive } from '../../model/schema';
import { groupsByKey } from '../../util/collections';
import { highest, numberAt, textAt } from '../catalogs/metadata/fields';
import { defaultSpecId, formatVersion, schemasOf, specsOf } from '../catalogs/metadata/state';
import { FIRST_PARTITION_ID } from '../metadata/partition-spec';
import { jsonFields, parseTypeName } from '../metadata/schemas';
import type { FieldJson, StructJson } from '../metadata/shapes';
import { bindTransform } from '../metadata/transforms';
import {
  cannotOpen,
  effect,
  inferred,
  JAVA,
  objectsAt,
  OTHERS,
  repeated,
  withEach,
  type MetadataInvariant,
} from './invariant';
import { UNSORTED } from './members';
import {
  asJson,
  currentSchemaIn,
  liesInStructs,
  readSchemas,
  withSchemas,
  type PlacedField,
} from './schemas';

/** Partition specs and sort orders, and how they fit the current schema. */

const transformOf = (field: JsonObject) => textAt(field, 'transform')?.toLowerCase() ?? '';
const isLive = (field: JsonObject) => transformOf(field) !== 'void';
const idOf = (field: JsonObject, index: number) =>
  numberAt(field, 'field-id') ?? FIRST_PARTITION_ID + index;

function defaultFields(json: JsonObject): { spec: JsonObject[]; order: JsonObject[] } {
  const spec = specsOf(json).find((one) => numberAt(one, 'spec-id') === defaultSpecId(json));
  const order = objectsAt(json, 'sort-orders').find(
    (one) => numberAt(one, 'order-id') === numberAt(json, 'default-sort-order-id'),
  );
  return { spec: objectsAt(spec, 'fields').filter(isLive), order: objectsAt(order, 'fields') };
}

function sourceOf(json: JsonObject, field: JsonObject): PlacedField | undefined {
  return currentSchemaIn(json)?.fields.find((one) => one.field.id === numberAt(field, 'source-id'));
}

const holds = (field: FieldJson, id: number) =>
  [field, ...jsonFields(field.type)].some((one) => one.id === id);

/** `current`, with the column back under its own id. It is optional, since newer files lack it. */
function withColumn(current: StructJson, old: StructJson, id: number): StructJson {
  const lost = old.fields.find((field) => holds(field, id));
  if (!lost) return current;
  const parent = current.fields.find((field) => field.id === lost.id);
  const inner = (type: FieldJson['type']): StructJson =>
    typeof type !== 'string' && type.type === 'struct' ? type : { type: 'struct', fields: [] };
  const type =
    lost.id === id ? lost.type : withColumn(inner(parent?.type ?? ''), inner(lost.type), id);
  if (parent)
    return {
      ...current,
      fields: current.fields.map((field) => (field === parent ? { ...field, type } : field)),
    };
  const isTaken = current.fields.some(({ name }) => name.toLowerCase() === lost.name.toLowerCase());
  const name = isTaken ? `${lost.name}_${lost.id}` : lost.name;
  return { ...current, fields: [...current.fields, { ...lost, name, type, required: false }] };
}

/** The clause of `alter` that brings a dropped column back. */
export function restoreClause(path: string[], id: number): string {
  const quoted = path.map((name) =>
    /^\w+$/.test(name) ? name : `\`${name.replaceAll('`', '``')}\``,
  );
  return `RESTORE COLUMN ${quoted.join('.')} ID ${id}`;
}

const sourcesExist: MetadataInvariant = {
  code: 'spec-source-dropped',
  source: "Java's PartitionSpec.checkCompatibility and SortOrder.checkCompatibility",
  affects: cannotOpen(JAVA),
  check(json) {
    const current = currentSchemaIn(json);
    const { spec, order } = defaultFields(json);
    const absent = [...spec, ...order].filter((field) => !sourceOf(json, field));
    const ids = [...new Set(absent.flatMap((field) => numberAt(field, 'source-id') ?? []))];
    if (!current || ids.length === 0) return null;
    const schemas = readSchemas(json);
    const homes = ids.flatMap((id) => {
      const has = (one: PlacedField) => one.field.id === id;
      const home = schemas.findLast(({ fields }) => fields.some(has));
      const column = home?.fields.find(has);
      return home && column ? { id, home, column } : [];
    });
    const isKnown = homes.length === ids.length;
    const names = isKnown
      ? homes.map(({ column }) => column.name).join(', ')
      : `field ${ids.join(', ')}`;
    const found = {
      title: 'The table is partitioned or sorted by a column that was dropped',
      evidence: [`The current spec or sort order uses ${names}, which schema ${current.id} lacks.`],
    };
    if (!isKnown)
      return {
        ...found,
        hint: 'No schema on record has the column. Salvage the table into a new one.',
      };
    const { fields } = homes.reduce<StructJson>(
      (struct, { home, id }) => withColumn(struct, home.schema, id),
      current.schema,
    );
    const id =
      highest(
        schemas.map((one) => one.id),
        -1,
      ) + 1;
    const schema = { ...current.raw, fields: asJson(fields), 'schema-id': id };
    const clauses = homes.map(({ column: { parents, field } }) =>
      restoreClause(
        [...parents, field].map(({ name }) => name),
        field.id,
      ),
    );
    const message = `${names} can be read again, with the values that files still hold. To be rid of it, drop it from the partitioning and sort order first.`;
    return {
      ...found,
      hint: `Altering the table with ${clauses.join(' and ')} does the same as the repair.`,
      repair: {
        grade: 'lossless',
        summary: `Bring back ${names} as optional, under its old id.`,
        risks: [warning('column-returns', message)],
        mended: withSchemas({ ...json, 'current-schema-id': id }, [...schemasOf(json), schema]),
      },
    };
  },
};

/** An unknown transform is valid: readers must ignore it. */
function misfit(json: JsonObject, field: JsonObject): string[] {
  const [source, transform] = [sourceOf(json, field), transformOf(field)];
  if (!source || !/^(identity|year|month|day|hour|(bucket|truncate)\[\d+\])$/.test(transform))
    return [];
  const type = typeof source.field.type === 'string' ? parseTypeName(source.field.type) : undefined;
  const fits =
    type &&
    liesInStructs(source) &&
    (!isPrimitive(type) || bindTransform(transform, type) !== undefined);
  return fits ? [] : [`${transform} does not apply to ${source.name}.`];
}

const transformsFit: MetadataInvariant = {
  code: 'spec-invalid',
  source: 'Iceberg spec, Partitioning and Partition Transforms',
  affects: cannotOpen(JAVA),
  check(json) {
    const evidence = defaultFields(json).spec.flatMap((field) => misfit(json, field));
    return evidence.length > 0
      ? { title: 'A partition field does not fit its column', evidence }
      : null;
  },
};

/** The fields whose name is empty, an earlier field's, or that of a column other than its source. */
function misnamed(json: JsonObject, spec: JsonObject): JsonObject[] {
  const fields = objectsAt(spec, 'fields');
  const columns = currentSchemaIn(json)?.fields ?? [];
  return fields.filter((field, index) => {
    const source = sourceOf(json, field);
    return (
      field.name === '' ||
      fields.findIndex(({ name }) => name === field.name) < index ||
      (source &&
        columns.some((column) => column.name === field.name && column.field.id !== source.field.id))
    );
  });
}

const partitionNames: MetadataInvariant = {
  code: 'spec-invalid',
  source: "Java's PartitionSpec.Builder.checkAndAddPartitionName",
  affects: cannotOpen(JAVA),
  check(json) {
    const faulty = new Set(specsOf(json).flatMap((spec) => misnamed(json, spec)));
    if (faulty.size === 0) return null;
    const nameOf = (field: JsonObject) => textAt(field, 'name') ?? '';
    const mended = withEach(json, 'partition-specs', (spec) => ({
      ...spec,
      fields: objectsAt(spec, 'fields').map((field, index) =>
        faulty.has(field) ? { ...field, name: `${nameOf(field)}_${idOf(field, index)}` } : field,
      ),
    }));
    const summary = "Add the partition field's id to its name. Manifests go by the id.";
    return {
      title: 'The name of a partition field is taken',
      evidence: [...faulty].map(
        (field) => `"${nameOf(field)}" is empty, or names another partition field or column.`,
      ),
      ...('partition-specs' in json && { repair: { grade: 'lossless', summary, mended } }),
    };
  },
};

const partitionIds: MetadataInvariant = {
  code: 'spec-invalid',
  source: "Iceberg spec, Partitioning, and Java's Partitioning.partitionType",
  affects: effect(JAVA, 'Fail to scan or change the table.'),
  check(json) {
    const specs = specsOf(json).map((spec) =>
      objectsAt(spec, 'fields').map((field, index) => ({ id: idOf(field, index), field })),
    );
    const within = specs.flatMap((fields) => repeated(fields.map(({ id }) => id)));
    const meaning = ({ field }: { field: JsonObject }) =>
      `${numberAt(field, 'source-id') ?? ''} ${transformOf(field)}`;
    const across = [
      ...groupsByKey(
        specs.flat().filter(({ field }) => isLive(field)),
        ({ id }) => id,
      ),
    ]
      .filter(([, uses]) => new Set(uses.map(meaning)).size > 1)
      .map(([id]) => id);
    const ids = [...new Set([...within, ...across])];
    if (ids.length === 0) return null;
    return {
      title: 'Different partition fields have one id',
      evidence: ids.map((id) => `More than one partition field has the id ${id}.`),
      // Version 1 numbered the fields of each spec from the start.
      isAdvice: within.length === 0 && formatVersion(json) === 1,
    };
  },
};

function orderFaults(json: JsonObject, order: JsonObject): string[] {
  const [id, fields] = [numberAt(order, 'order-id'), objectsAt(order, 'fields')];
  const isWorded = (field: JsonObject) =>
    /^(asc|desc) nulls-(first|last)$/i.test(
      `${textAt(field, 'direction') ?? ''} ${textAt(field, 'null-order') ?? ''}`,
    );
  const isDefault = id === numberAt(json, 'default-sort-order-id');
  return [
    ...((id === 0) === (fields.length === 0) ? [] : ['Only the unsorted order has the id 0.']),
    ...(fields.every(isWorded) ? [] : ['A field has no valid direction or null order.']),
    ...(isDefault ? fields.flatMap((field) => misfit(json, field)) : []),
  ].map((fault) => `Sort order ${id ?? 'without an id'}: ${fault}`);
}

const sortOrders: MetadataInvariant = {
  code: 'spec-invalid',
  source: "Iceberg spec, Sorting, and Java's SortOrder.Builder",
  affects: cannotOpen(OTHERS),
  check(json) {
    const orders = objectsAt(json, 'sort-orders');
    const evidence = orders.flatMap((order) => orderFaults(json, order));
    if (evidence.length === 0) return null;
    const kept = orders.filter(
      (order) => order['order-id'] !== 0 && orderFaults(json, order).length === 0,
    );
    const stays = kept.some((order) => order['order-id'] === json['default-sort-order-id']);
    return {
      title: 'A sort order is invalid',
      evidence,
      repair: inferred(
        'Leave the sort order out.',
        {
          ...json,
          'sort-orders': [UNSORTED, ...kept],
          ...(!stays && { 'default-sort-order-id': 0 }),
        },
        warning('sort-order-dropped', 'If new files are to be sorted, set the order again.'),
      ),
    };
  },
};

export const SPEC_INVARIANTS = [
  sourcesExist,
  transformsFit,
  partitionNames,
  partitionIds,
  sortOrders,
];
