import { unsafe } from '../../../contract/errors';
import { describeTransform, type EditOf } from '../../../contract/schema-edits';
import type { EvolutionStep, TableDesign } from '../../model/evolution';
import { idsOf, keyOf, pathByIds, pathByNames } from '../../model/field-paths';
import { findByName, pathName, type FieldPath, type Schema } from '../../model/schema';
import { requirePath } from './paths';

/** Steps for the edits that name columns without changing them. */

function distinctPaths(schema: Schema, columns: string[][]): FieldPath[] {
  const paths = columns.map((column) => requirePath(schema, column));
  const keys = paths.map(keyOf);
  const repeated = paths.find((path, index) => keys.indexOf(keyOf(path)) < index);
  if (repeated) throw unsafe(`${pathName(repeated)} is named twice.`, 'Name it once.');
  return paths;
}

function partitionRemoval(
  { schema, partitioning }: TableDesign,
  edit: EditOf<'drop-partition'>,
): EvolutionStep {
  const written = describeTransform(edit.transform, edit.column.join('.'));
  const source = idsOf(pathByNames(schema, edit.column) ?? []).join('\0');
  const term =
    partitioning.find(
      (known) => known.transform === edit.transform && known.source.join('\0') === source,
    ) ?? findByName(partitioning, written);
  if (term) return { op: 'drop-partition', term };
  const known = partitioning.map(({ name }) => name).join(', ') || 'none';
  throw unsafe(`The table is not partitioned by ${written}.`, `Its partition fields: ${known}.`);
}

function ordering(
  { schema }: TableDesign,
  { fields, distribution }: EditOf<'order'>,
): EvolutionStep {
  const terms = fields.map(({ column, ...rest }) => {
    const path = requirePath(schema, column);
    return { ...rest, path, source: idsOf(path) };
  });
  // Spark has no clause for the other combinations, so they mean what their clause does.
  if (distribution === 'hash') return { op: 'order', terms, distribution };
  if (terms.length === 0) return { op: 'order', terms, distribution: 'none' };
  return { op: 'order', terms, distribution: distribution === 'range' ? distribution : null };
}

function remainingIdentifiers(
  { schema, identifiers }: TableDesign,
  columns: string[][],
): FieldPath[] {
  const dropped = distinctPaths(schema, columns).map(keyOf);
  return (identifiers ?? [])
    .map((ids) => pathByIds(schema, ids) ?? [])
    .filter((path) => path.length > 0 && !dropped.includes(keyOf(path)));
}

export function layoutStep(
  design: TableDesign,
  edit: EditOf<
    | 'add-partition'
    | 'drop-partition'
    | 'cluster'
    | 'order'
    | 'set-identifiers'
    | 'drop-identifiers'
  >,
): EvolutionStep {
  const { schema } = design;
  switch (edit.op) {
    case 'add-partition': {
      const { transform, name } = edit;
      return { op: 'add-partition', path: requirePath(schema, edit.column), transform, name };
    }
    case 'drop-partition':
      return partitionRemoval(design, edit);
    case 'cluster':
      return { op: 'cluster', paths: distinctPaths(schema, edit.columns) };
    case 'order':
      return ordering(design, edit);
    case 'set-identifiers':
      return { op: 'identifiers', paths: distinctPaths(schema, edit.columns) };
    case 'drop-identifiers':
      return { op: 'identifiers', paths: remainingIdentifiers(design, edit.columns) };
  }
}
