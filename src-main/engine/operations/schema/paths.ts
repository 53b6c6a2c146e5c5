import { unsafe } from '../../../contract/errors';
import { allPaths, pathByNames } from '../../model/field-paths';
import { pathName, type FieldPath, type Schema } from '../../model/schema';
import { nearestNames } from '../../util/nearest-names';

export function requirePath(schema: Schema, names: string[]): FieldPath {
  const path = pathByNames(schema, names);
  if (path) return path;
  const nearest = nearestNames(names.join('.'), allPaths(schema).map(pathName));
  throw unsafe(
    `There is no column ${names.join('.')}.`,
    `The nearest names are ${nearest.join(', ')}.`,
  );
}
