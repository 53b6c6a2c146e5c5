import { unsafe } from '../../../contract/errors';
import type { Risk } from '../../../contract/plans';
import type { NewTableSpec } from '../../model/creation';
import {
  checkProperty,
  requireNoFeedColumns,
  STATISTICS_COLUMNS,
  unstoredNote,
} from '../evolution/properties';
import { requireStatisticsColumns } from '../evolution/statistics-columns';
import { CONSTRAINT_PREFIX, constraintName, MAPPING_MODE } from '../property-names';

interface FirstProperties {
  properties: Record<string, string>;
  features: string[];
  notes: Risk[];
}

function mappingMode(value: string): string {
  if (/^(none|name|id)$/i.test(value)) return value.toLowerCase();
  throw unsafe(`${MAPPING_MODE} cannot be "${value}".`, 'It must be none, name or id.');
}

/**
 * A new table's properties, checked and spelt as by `alter`. Unlike an old table it can take any
 * mapping mode, and constraints that its rows are checked against as they are written.
 */
export function firstProperties(plan: NewTableSpec): FirstProperties {
  const { schema, partitioning = [], adopts } = plan;
  const entries: [string, string][] = [];
  const features: string[] = [];
  const notes: Risk[] = [];
  for (const [written, value] of Object.entries(plan.properties ?? {})) {
    const constraint = adopts ? undefined : constraintName(written);
    if (constraint) entries.push([CONSTRAINT_PREFIX + constraint.toLowerCase(), value]);
    else if (written.toLowerCase() === MAPPING_MODE.toLowerCase())
      entries.push([MAPPING_MODE, mappingMode(value)]);
    else {
      const { key, feature } = checkProperty(written, value);
      if (feature) features.push(feature);
      if (key !== null) entries.push([key, value]);
      else if (!feature) notes.push(unstoredNote(written));
    }
  }
  const properties = Object.fromEntries(entries);
  const listed = properties[STATISTICS_COLUMNS];
  if (listed !== undefined) {
    const terms = schema
      .filter(({ name }) => partitioning.includes(name))
      .map(({ name, identity }) => ({ name, transform: 'identity', source: [identity] }));
    requireStatisticsColumns({ schema, partitioning: terms }, listed);
  }
  requireNoFeedColumns({ schema, properties });
  return { properties, features, notes };
}
