import type { JsonObject } from '../../codecs/json';
import { longAt, numberAt } from '../catalogs/metadata/fields';
import { formatVersion, specsOf } from '../catalogs/metadata/state';
import { FIRST_PARTITION_ID } from '../metadata/partition-spec';
import {
  cannotOpen,
  inferred,
  objectsAt,
  OTHERS,
  withEach,
  type MetadataInvariant,
} from './invariant';

/** Members of specs, sort orders, schemas and snapshots that Lakewright itself could do without. */

const hasId = (field: JsonObject) => numberAt(field, 'field-id') !== undefined;

const partitionFieldIds: MetadataInvariant = {
  code: 'spec-invalid',
  source: 'Iceberg spec, Appendix E: field-id is required from version 2',
  affects: cannotOpen(['PyIceberg']),
  check(json) {
    const faulty = specsOf(json).filter((spec) => {
      const fields = objectsAt(spec, 'fields');
      return !fields.every(hasId) && (formatVersion(json) > 1 || fields.some(hasId));
    });
    if (faulty.length === 0) return null;
    const numbered = (spec: JsonObject) => ({
      ...spec,
      fields: objectsAt(spec, 'fields').map((field, index) =>
        hasId(field) ? field : { ...field, 'field-id': FIRST_PARTITION_ID + index },
      ),
    });
    return {
      title: 'A partition field has no id',
      evidence: faulty.map((spec) => `A field of spec ${numberAt(spec, 'spec-id') ?? 0} lacks it.`),
      ...('partition-specs' in json && {
        repair: inferred(
          'Number it by its place, as version 1 does.',
          withEach(json, 'partition-specs', numbered),
        ),
      }),
    };
  },
};

const sources: MetadataInvariant = {
  code: 'spec-invalid',
  source: 'Iceberg spec, Appendix C: Partition Specs and Sort Orders',
  affects: cannotOpen(OTHERS),
  check(json) {
    const lacksSource = (item: JsonObject) =>
      objectsAt(item, 'fields').some(
        (field) =>
          numberAt(field, 'source-id') === undefined && !Array.isArray(field['source-ids']),
      );
    const evidence = [
      ...specsOf(json)
        .filter(lacksSource)
        .map((spec) => `A field of spec ${numberAt(spec, 'spec-id') ?? 0} has no source-id.`),
      ...objectsAt(json, 'sort-orders')
        .filter(lacksSource)
        .map((order) => `A field of order ${numberAt(order, 'order-id') ?? 0} has no source-id.`),
    ];
    return evidence.length > 0
      ? { title: 'A partition or sort field has no source', evidence }
      : null;
  },
};

const OPTIONAL_NUMBERS = {
  table: ['last-sequence-number', 'last-partition-id', 'next-row-id', 'current-snapshot-id'],
  snapshot: ['first-row-id', 'added-rows'],
};

const wholeNumbers: MetadataInvariant = {
  code: 'metadata-invalid',
  source: 'Iceberg spec, Appendix C: Table Metadata and Snapshots',
  affects: cannotOpen(OTHERS),
  check(json) {
    const wrongIn = (item: JsonObject, keys: string[]) =>
      keys.filter((key) => (item[key] ?? null) !== null && longAt(item, key) === undefined);
    const keys = new Set([
      ...wrongIn(json, OPTIONAL_NUMBERS.table),
      ...objectsAt(json, 'snapshots').flatMap((one) => wrongIn(one, OPTIONAL_NUMBERS.snapshot)),
    ]);
    if (keys.size === 0) return null;
    return {
      title: 'A member of the metadata is not a whole number',
      evidence: [...keys].map((key) => `${key} has a value of another type.`),
    };
  },
};

export const ITEM_INVARIANTS = [partitionFieldIds, sources, wholeNumbers];
