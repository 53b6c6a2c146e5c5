import { isDeepStrictEqual } from 'node:util';
import { unsafe } from '../../../contract/errors';
import { describeTransform } from '../../../contract/schema-edits';
import {
  withEntry,
  type EvolutionStep,
  type SortTerm,
  type TableDesign,
} from '../../model/evolution';
import { idsOf, lastOf } from '../../model/field-paths';
import { pathName, typeName } from '../../model/schema';
import { highest, listAt, numberAt, textAt } from '../catalogs/metadata/fields';
import { LAST_ADDED, type Update } from '../catalogs/updates';
import { sourceIds } from '../metadata/partition-spec';
import type { TableMetadata } from '../metadata/table-metadata';
import { canTransform } from './partitioning';

export const DISTRIBUTION_MODE = 'write.distribution-mode';

export function sortTermsOf(metadata: TableMetadata): SortTerm[] {
  return metadata.sortOrder.flatMap((field) =>
    sourceIds(field).map((id) => ({
      transform: field.transform,
      source: idsOf(metadata.column(id) ?? []),
      descending: field.direction.toLowerCase() === 'desc',
      nullsFirst: field['null-order'].toLowerCase() === 'nulls-first',
    })),
  );
}

export function ordered(design: TableDesign, step: EvolutionStep & { op: 'order' }): TableDesign {
  const sortOrder = step.terms.map(({ path, ...term }) => {
    if (canTransform(path, term.transform)) return term;
    throw unsafe(
      `The table cannot be sorted by ${describeTransform(term.transform, pathName(path))}, where ${pathName(path)} is ${typeName(lastOf(path).type)}.`,
      'Use a primitive column outside lists and maps, with a transform that takes its type and a width from 1 up.',
    );
  });
  if (step.distribution === null) return { ...design, sortOrder };
  const properties = withEntry(design.properties, DISTRIBUTION_MODE, step.distribution);
  return { ...design, sortOrder, properties };
}

export function orderUpdates(metadata: TableMetadata, { sortOrder }: TableDesign): Update[] {
  if (!sortOrder || isDeepStrictEqual(sortOrder, sortTermsOf(metadata))) return [];
  const fields = sortOrder.map(({ transform, source, descending, nullsFirst }) => ({
    transform,
    'source-id': Number(source.at(-1)),
    direction: descending ? 'desc' : 'asc',
    'null-order': nullsFirst ? 'nulls-first' : 'nulls-last',
  }));
  const orders = listAt(metadata.json, 'sort-orders');
  const known = orders.find((order) =>
    isDeepStrictEqual(
      fields,
      listAt(order, 'fields').map((field) => ({
        transform: textAt(field, 'transform'),
        'source-id': numberAt(field, 'source-id'),
        direction: textAt(field, 'direction'),
        'null-order': textAt(field, 'null-order'),
      })),
    ),
  );
  const knownId = numberAt(known, 'order-id');
  if (knownId !== undefined)
    return [{ action: 'set-default-sort-order', 'sort-order-id': knownId }];
  const ids = orders.map((order) => numberAt(order, 'order-id'));
  return [
    {
      action: 'add-sort-order',
      'sort-order': { 'order-id': fields.length > 0 ? highest(ids, 0) + 1 : 0, fields },
    },
    { action: 'set-default-sort-order', 'sort-order-id': LAST_ADDED },
  ];
}
