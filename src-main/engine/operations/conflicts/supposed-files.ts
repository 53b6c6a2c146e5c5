import { partitionOf } from '../../conflicts/clashes';
import type { Expression } from '../../expression';
import { constantRange, type ColumnRange, type RangeLookup } from '../../model/data-file';
import { keyOf } from '../../model/field-paths';
import type { TouchedFile } from '../../model/read-write-set';
import { formatScalar } from '../../model/scalars';
import { isPrimitive, type Field, type FieldPath } from '../../model/schema';
import type { Snapshot } from '../../model/snapshot';
import { groupBy } from '../../util/collections';

/** The files that a simulated operation would write. They have value ranges and no content. */

const NEW_FILE = '(a file yet to be written)';

/** What a predicate promises of a column, from the plain comparisons that it joins with AND. */
function promisedRange(predicate: Expression | undefined, column: FieldPath): ColumnRange {
  if (predicate?.kind === 'and') {
    return predicate.operands.reduce<ColumnRange>(
      (range, operand) => ({ ...range, ...promisedRange(operand, column) }),
      {},
    );
  }
  if (predicate?.kind !== 'compare') return {};
  const { left, right, operator } = predicate;
  if (left.kind !== 'column' || right.kind !== 'literal' || keyOf(left.path) !== keyOf(column))
    return {};
  if (right.value === null || operator === '=' || operator === '<=>')
    return constantRange(right.value);
  return { hasNulls: false, [operator.startsWith('<') ? 'max' : 'min']: right.value };
}

/** The top-level columns that the table is partitioned by with no transform. */
export function identityPartitions({ schema, partitioning }: Snapshot): Field[] {
  return schema.filter(({ name }) => partitioning.includes(name));
}

function beside(file: TouchedFile, range: RangeLookup): TouchedFile {
  return {
    location: NEW_FILE,
    partition: () => file.partition(),
    partitionRange: (column) => file.partitionRange(column),
    range,
  };
}

/** Simulates one new file in each partition of `near`, or one in a new partition if it is empty. */
export function newFiles(
  base: Snapshot,
  near: TouchedFile[],
  predicate: Expression | undefined,
): TouchedFile[] {
  const promised: RangeLookup = (column) => promisedRange(predicate, column);
  if (near.length > 0) {
    return groupBy(near, partitionOf).flatMap((files) =>
      files
        .slice(0, 1)
        .map((file) =>
          beside(file, (column) => ({ ...file.partitionRange(column), ...promised(column) })),
        ),
    );
  }
  const fields = identityPartitions(base);
  const valueOf = (name: string): string => {
    const field = fields.find((one) => one.name === name);
    const { min, max } = field ? promised([field]) : {};
    return field && isPrimitive(field.type) && min !== undefined && min === max
      ? formatScalar(field.type, min)
      : '(new)';
  };
  const isPartition = ([top]: FieldPath) =>
    fields.some(({ identity }) => identity === top?.identity);
  return [
    {
      location: NEW_FILE,
      partition: () => base.partitioning.map((name) => ({ name, value: valueOf(name) })),
      partitionRange: (column) => (isPartition(column) ? promised(column) : {}),
      range: promised,
    },
  ];
}

/** The rows that stay keep the bounds of the files that they come from. */
export function rewritten(files: TouchedFile[]): TouchedFile[] {
  return files.map((file) => beside(file, (column) => file.range(column)));
}
