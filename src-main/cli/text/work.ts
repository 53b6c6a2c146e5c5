import { bytes } from '../../contract/text';
import { changedCells, sampleLayout, type PlanWork } from '../../contract/work';
import { rowChangeCells } from './row-diff';
import { facts, grid } from './grid';
import { dim, section, type Line } from './lines';

export function workLines({ readBytes, writeBytes, sample }: PlanWork): Line[] {
  const { order, changed } = sampleLayout(sample);
  const inOrder = <T>(cells: T[]) => order.flatMap((column) => cells.slice(column, column + 1));
  const rows = sample.rows.map((row) => {
    const [mark = '', ...cells] = rowChangeCells({
      kind: row.kind,
      changed: changedCells(row),
      before: row.before ?? [],
      after: row.after ?? [],
    });
    return [mark, ...inOrder(cells)];
  });
  return [
    ...section(
      'Work',
      facts([
        ['Reads', `up to ${bytes(readBytes)}`],
        ['Writes', writeBytes === 0 ? 'no data' : `about ${bytes(writeBytes)}`],
      ]),
    ),
    ...section('Sample rows', [
      ...(changed.length > 0 ? [[dim('Changed in these rows: '), changed.join(', ')]] : []),
      ...(rows.length > 0 ? grid(rows, ['', ...inOrder(sample.columns)]) : []),
    ]),
  ];
}
