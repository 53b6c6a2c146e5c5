import { unsafe, type LakewrightError } from '../../../contract/errors';
import { listed, plural } from '../../../contract/text';
import { parsePredicate } from '../../expression';
import type { Evolution, EvolutionStep, TableDesign } from '../../model/evolution';
import { lastOf } from '../../model/field-paths';
import { pathName, type FieldPath } from '../../model/schema';
import type { RowRule } from './row-checks';

/** What a step demands of the rows that the table has, and the refusal if some break it. */
export interface Proof {
  rule: RowRule;
  refusal: (rows: string) => LakewrightError;
}

function lengthProof({
  path,
  field: { limit },
}: EvolutionStep & { op: 'default' | 'length' }): Proof | undefined {
  if (!limit) return undefined;
  const [{ length, isPadded }, old] = [limit, lastOf(path).limit];
  if (!isPadded && old && old.length <= length) return undefined;
  const [name, size] = [pathName(path), plural(length, 'character')];
  return {
    // Spark pads a char as it reads, so a shorter text would change.
    rule: { kind: 'length', path, least: isPadded ? length : 0, most: length },
    refusal: (rows) =>
      isPadded
        ? unsafe(
            `${name} does not have exactly ${size} in ${rows}. Spark pads shorter text as it reads, and other engines do not.`,
            'Use varchar, or pad or shorten those values first.',
          )
        : unsafe(
            `${name} has more than ${size} in ${rows}.`,
            'Shorten those values first, or choose a greater length.',
          ),
  };
}

function keyProof(paths: FieldPath[]): Proof | undefined {
  if (paths.length === 0) return undefined;
  return {
    rule: { kind: 'unique', paths },
    refusal: (rows) =>
      unsafe(
        `${rows} share their ${listed(paths.map(pathName))} with another row, so an upsert would replace several.`,
        'Remove the duplicates first, or choose columns that tell the rows apart.',
      ),
  };
}

export function proofOf(
  { nullParentsCount }: Evolution,
  design: TableDesign,
  step: EvolutionStep,
): Proof | undefined {
  switch (step.op) {
    case 'nullability':
      if (step.field.nullable) return undefined;
      return {
        rule: { kind: 'not-null', path: step.path, nullParentsCount },
        refusal: (rows) =>
          unsafe(`${pathName(step.path)} is null in ${rows}.`, 'Fill or delete those rows first.'),
      };
    case 'constraint':
      if (step.condition === null) return undefined;
      return {
        rule: { kind: 'condition', condition: parsePredicate(step.condition, design.schema) },
        refusal: (rows) =>
          unsafe(
            `The condition is false or null in ${rows}.`,
            'Correct or delete those rows first. To let nulls pass, add "OR column IS NULL".',
          ),
      };
    case 'length':
      return lengthProof(step);
    case 'identifiers':
      return keyProof(step.paths);
    default:
      return undefined;
  }
}
