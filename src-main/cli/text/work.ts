import { bytes } from '../../contract/text';
import { changedCells, type PlanWork } from '../../contract/work';
import { rowChangeCells } from './row-diff';
import { facts, grid } from './grid';
import { section, type Line } from './lines';

export function workLines({ readBytes, writeBytes, sample }: PlanWork): Line[] {
  const rows = sample.rows.map((row) =>
    rowChangeCells({
      kind: row.kind,
      changed: changedCells(row),
      before: row.before ?? [],
      after: row.after ?? [],
    }),
  );
  return [
    ...section(
      'Work',
      facts([
        ['Reads', `up to ${bytes(readBytes)}`],
        ['Writes', writeBytes === 0 ? 'no data' : `about ${bytes(writeBytes)}`],
      ]),
    ),
    ...section('Sample rows', rows.length > 0 ? grid(rows, ['', ...sample.columns]) : []),
  ];
}
