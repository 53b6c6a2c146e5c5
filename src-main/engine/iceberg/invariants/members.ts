import { warning } from '../../../contract/plans';
import { listed } from '../../../contract/text';
import {
  isJsonObject,
  jsonText,
  numberText,
  stringifyJson,
  type Json,
  type JsonObject,
} from '../../codecs/json';
import { highest, listAt, numberAt, objectAt, textAt, without } from '../catalogs/metadata/fields';
import { formatVersion, schemasOf, specsOf } from '../catalogs/metadata/state';
import {
  cannotOpen,
  EVERY,
  inferred,
  JAVA,
  lossless,
  objectsAt,
  OTHERS,
  repeated,
  withEach,
  type MetadataInvariant,
} from './invariant';
import { STATISTICS_LISTS } from './statistics';

/** The members of a metadata file: which must be there, and of what type. */

/** The lists whose items never change once they have an id. */
export const ITEM_IDS = {
  schemas: 'schema-id',
  'partition-specs': 'spec-id',
  'sort-orders': 'order-id',
  snapshots: 'snapshot-id',
};
export const UNSORTED = { 'order-id': 0, fields: [] };

const NEVER_NULL = ['properties', 'refs', 'snapshot-log', 'metadata-log', ...STATISTICS_LISTS];
const NEVER_NULL_IN_SNAPSHOT = ['parent-snapshot-id', 'sequence-number', 'summary'];

const nullsIn = (json: JsonObject, keys: string[]) => keys.filter((key) => json[key] === null);

const noNulls: MetadataInvariant = {
  code: 'metadata-invalid',
  source: "Java's TableMetadataParser and SnapshotParser",
  affects: cannotOpen(OTHERS),
  check(json) {
    const own = nullsIn(json, [...NEVER_NULL, ...Object.keys(ITEM_IDS)]);
    const inner = (snapshot: JsonObject) => nullsIn(snapshot, NEVER_NULL_IN_SNAPSHOT);
    const keys = [...new Set([...own, ...objectsAt(json, 'snapshots').flatMap(inner)])];
    if (keys.length === 0) return null;
    const mended = withEach(without(json, ...own), 'snapshots', (one) =>
      without(one, ...inner(one)),
    );
    return {
      title: 'The metadata holds a null where engines expect a value or nothing',
      evidence: keys.map((key) => `${key} is null.`),
      repair: lossless('Leave the null members out.', mended),
    };
  },
};

function notText(members: JsonObject): string[] {
  return Object.keys(members).filter((key) => typeof members[key] !== 'string');
}

function withTexts(json: JsonObject, key: string): JsonObject {
  const members = objectAt(json, key);
  if (notText(members).length === 0) return json;
  const texts = Object.entries(members).flatMap(([name, value = null]): [string, string][] =>
    value === null ? [] : [[name, jsonText(value)]],
  );
  return { ...json, [key]: Object.fromEntries(texts) };
}

const textValues: MetadataInvariant = {
  code: 'metadata-invalid',
  source: 'Iceberg spec, Appendix C: properties and summaries map strings to strings',
  affects: cannotOpen(JAVA),
  check(json) {
    const keys = new Set([
      ...notText(objectAt(json, 'properties')),
      ...objectsAt(json, 'snapshots').flatMap((one) => notText(objectAt(one, 'summary'))),
    ]);
    if (keys.size === 0) return null;
    return {
      title: 'A property or summary value is not a string',
      evidence: [...keys].map((key) => `The value of ${key} is not a string.`),
      repair: lossless(
        'Write the values as strings.',
        withEach(withTexts(json, 'properties'), 'snapshots', (one) => withTexts(one, 'summary')),
      ),
    };
  },
};

const tableUuid: MetadataInvariant = {
  code: 'metadata-invalid',
  source: 'Iceberg spec, Table Metadata Fields: table-uuid',
  affects: cannotOpen(JAVA),
  check(json) {
    const uuid = textAt(json, 'table-uuid');
    if (uuid === undefined && formatVersion(json) > 1)
      return { title: 'The table has no UUID', evidence: ['table-uuid is missing.'] };
    if (uuid === undefined || /^[\da-f]{32}$/i.test(uuid.replaceAll('-', ''))) return null;
    return {
      title: "The table's UUID is malformed",
      evidence: [`table-uuid is "${uuid}".`],
      affects: cannotOpen(['PyIceberg']),
    };
  },
};

const distinctIds: MetadataInvariant = {
  code: 'metadata-invalid',
  source: "Java's TableMetadata, which indexes each list by id",
  affects: cannotOpen(JAVA),
  check(json) {
    const twice = (items: Json[], key: string) =>
      repeated(items.flatMap((item) => (isJsonObject(item) && numberText(item[key])) || []));
    const faults = Object.entries(ITEM_IDS).filter(
      ([list, key]) => twice(listAt(json, list), key).length > 0,
    );
    if (faults.length === 0) return null;
    const mended = { ...json };
    for (const [list] of faults)
      mended[list] = [
        ...new Map(listAt(json, list).map((one) => [stringifyJson(one), one])).values(),
      ];
    const areCopies = faults.every(([list, key]) => twice(listAt(mended, list), key).length === 0);
    return {
      title: 'An id is used twice in the metadata',
      evidence: faults.map(
        ([list, key]) => `${list} has ${key} ${listed(twice(listAt(json, list), key))} twice.`,
      ),
      ...(areCopies && { repair: lossless('Keep one of the identical entries.', mended) }),
    };
  },
};

/** A list must hold the item that `pointer` names. Version 1 may have neither. */
function current(
  noun: string,
  list: keyof typeof ITEM_IDS,
  pointer: string,
  itemsOf: (json: JsonObject) => JsonObject[],
): MetadataInvariant {
  return {
    code: 'metadata-invalid',
    source: `Iceberg spec, Table Metadata Fields: ${list}, ${pointer}`,
    affects: cannotOpen(EVERY),
    check(json) {
      if (formatVersion(json) === 1 && !(list in json)) return null;
      const idsOf = (items: JsonObject[]) => items.map((one) => numberAt(one, ITEM_IDS[list]) ?? 0);
      const id = numberAt(json, pointer);
      if (id !== undefined && idsOf(objectsAt(json, list)).includes(id)) return null;
      const items = itemsOf(json);
      const ids = idsOf(items);
      const chosen = id !== undefined && ids.includes(id) ? id : highest(ids, 0);
      const summary = `Make ${noun} ${chosen} the current one.`;
      const mended = { ...json, [list]: items, [pointer]: chosen };
      const doubt = warning(
        'newest-taken',
        `The newest ${noun} is taken. If the table had gone back to an earlier one, change it again.`,
      );
      return {
        title: `The metadata lacks its current ${noun}`,
        evidence: [
          id === undefined
            ? `${pointer} is missing.`
            : `${pointer} is ${id}, and ${list} lacks it.`,
        ],
        ...((id === undefined || list === 'sort-orders') && { affects: cannotOpen(JAVA) }),
        ...(items.length > 0 && {
          repair: chosen === id ? lossless(summary, mended) : inferred(summary, mended, doubt),
        }),
      };
    },
  };
}

/** The items of a list, or the single one that version 1 keeps under another name. */
const orSingle = (list: string, single: string, read: typeof schemasOf) => (json: JsonObject) =>
  list in json || single in json ? read(json) : [];

function ordersOf(json: JsonObject): JsonObject[] {
  const orders = objectsAt(json, 'sort-orders');
  return orders.some((order) => order['order-id'] === 0) ? orders : [UNSORTED, ...orders];
}

export const MEMBER_INVARIANTS = [
  noNulls,
  textValues,
  tableUuid,
  distinctIds,
  current('schema', 'schemas', 'current-schema-id', orSingle('schemas', 'schema', schemasOf)),
  current(
    'partition spec',
    'partition-specs',
    'default-spec-id',
    orSingle('partition-specs', 'partition-spec', specsOf),
  ),
  current('sort order', 'sort-orders', 'default-sort-order-id', ordersOf),
];
