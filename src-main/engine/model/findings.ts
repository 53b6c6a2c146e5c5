import type { Check, Loss } from '../../contract/doctor';
import { partitionLabel } from '../../contract/text';
import { relativeTo } from '../storage/locations';
import { liveRows, type DataFile } from './data-file';
import type { Original, Problem, Fix } from './doctor';
import { formatScalar } from './scalars';
import { isPrimitive, type Schema } from './schema';

/** Fails if any of the problems that it covers is damage. */
export function checkOf(id: string, title: string, detail: string, problems: Problem[]): Check {
  const failed = problems.some(({ severity }) => severity === 'damage');
  return { id, title, outcome: failed ? 'failed' : 'passed', detail };
}

export function skippedCheck(id: string, title: string, reason: string): Check {
  return { id, title, outcome: 'skipped', detail: reason };
}

/** Puts a file back as it was. */
export function recovery(location: string, original: Original): Fix {
  return {
    grade: 'lossless',
    summary: `Take the original from ${original.source}.`,
    steps: async () => [
      { kind: 'write', location, content: { localFile: await original.localPath() } },
    ],
  };
}

/** What giving up a data file costs. `root` is the table's folder. */
export function lossOf(root: string, schema: Schema, file: DataFile): Loss {
  const ranges = schema.flatMap((field) => {
    if (!isPrimitive(field.type) || file.constant(field) !== undefined) return [];
    const { min, max } = file.statistics([field]);
    if (min === undefined || max === undefined) return [];
    return [
      {
        column: field.name,
        min: formatScalar(field.type, min),
        max: formatScalar(field.type, max),
      },
    ];
  });
  return {
    path: relativeTo(root, file.location),
    rows: liveRows(file),
    partition: partitionLabel(file.partition()),
    ranges,
  };
}
