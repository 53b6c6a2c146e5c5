import {
  differenceValues,
  VERDICT_LABELS,
  type CheckedEdit,
  type ColumnLineage,
  type Difference,
  type Impact,
  type SchemaCheck,
  type SchemaHistory,
} from '../../contract/schema';
import { shownType } from '../../contract/type-names';
import { grid } from './grid';
import { bold, dim, green, indent, red, section, yellow, type Line } from './lines';
import { cell, time } from './values';

const TONES = { safe: green, upgrade: yellow, rewrite: yellow, refused: red };
const impact = (value: Impact) => (value === 'breaking' ? red(value) : value);

export function editLines({
  clause,
  verdict,
  reason,
  wayForward,
  notes,
  evidence,
}: CheckedEdit): Line[] {
  const { columns = [], rows = [] } = evidence?.samples ?? {};
  return [
    [TONES[verdict](VERDICT_LABELS[verdict]), ': ', bold(clause)],
    ...indent([
      [reason],
      ...indent(
        grid(
          rows.map((row) => row.map(cell)),
          columns,
        ),
      ),
      ...notes.map(({ message }) => [dim(message)]),
      ...(wayForward === null ? [] : [[dim('Next: '), wayForward]]),
    ]),
  ];
}

export function lockedOutLines({ upgrades }: SchemaCheck): Line[] {
  const lockedOut = upgrades.flatMap(({ title, locksOut }) =>
    locksOut.map(({ engine, source }) => [title, engine, dim(source)]),
  );
  return section('Locked out', grid(lockedOut, ['By', 'Engine', 'Source']));
}

export function checkLines(check: SchemaCheck): Line[] {
  return [...check.edits.flatMap(editLines), ...lockedOutLines(check)];
}

function changeText(difference: Difference): string {
  return `${difference.kind}: ${differenceValues(difference)}`;
}

export function differenceLines(differences: Difference[]): Line[] {
  const rows = differences.map((difference) => [
    difference.column,
    changeText(difference),
    impact(difference.readers),
    impact(difference.writers),
    dim(difference.reason),
  ]);
  return grid(rows, ['What', 'Change', 'Readers', 'Writers', 'Why']);
}

/** Each state that differs from the one before, with the step at which it began. */
function lineageText({ states }: ColumnLineage, labels: string[]): string {
  const texts = states.map(
    (state) =>
      state && `${state.name} ${shownType(state.type)}${state.nullable ? '' : ' not null'}`,
  );
  return texts
    .flatMap((text, step) =>
      text === (texts[step - 1] ?? null) ? [] : [`${text ?? 'dropped'} (${labels[step] ?? ''})`],
    )
    .join(' → ');
}

export function historyLines({ steps, columns, isComplete }: SchemaHistory): Line[] {
  const labels = steps.map(({ label }) => label.toLowerCase());
  const timeline = steps.flatMap(({ label, timestamp, operation, writer, differences }) => [
    [
      bold(label),
      '  ',
      dim([timestamp && time(timestamp), operation, writer].filter(Boolean).join('  ')),
    ],
    ...indent(grid(differences.map((change) => [change.column, changeText(change)]))),
  ]);
  const lineage = columns.map((column) => [
    String(column.fieldId ?? ''),
    column.path.join('.'),
    lineageText(column, labels),
  ]);
  return [
    ...(isComplete ? [] : [[dim('Earlier schemas have been cleaned up.')]]),
    ...timeline,
    ...section('Lineage', grid(lineage, ['Id', 'Column', 'Life'])),
  ];
}
