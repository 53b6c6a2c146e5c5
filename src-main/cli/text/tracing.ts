import { count } from '../../contract/text';
import type { ColumnPoint, CommitStamp, Coverage, Flag } from '../../contract/tracing';
import { grid, right, type Heading } from './grid';
import { dim, section, yellow, type Line, type Span } from './lines';
import { cell, time } from './values';

export const stampHeadings: Heading[] = [right('Version'), 'Time', 'Operation', 'Writer'];

export function stampCells(commit: CommitStamp | undefined): Span[] {
  if (!commit) return stampHeadings.map(() => '');
  return [commit.version, time(commit.timestamp), commit.operation, commit.writer ?? ''];
}

export function noteLines({ notes }: Coverage): Line[] {
  return notes.map((note) => [yellow('note:'), ' ', note]);
}

export function flagsByVersion(flags: Flag[]): Map<string, Flag[]> {
  const found = new Map<string, Flag[]>();
  for (const flag of flags) found.set(flag.version, [...(found.get(flag.version) ?? []), flag]);
  return found;
}

export function flagLabels(flags: Flag[] = []): Span {
  return flags.length > 0 ? yellow(`! ${flags.map(({ label }) => label).join(', ')}`) : '';
}

export function flagLines(flags: Flag[]): Line[] {
  return section('Unusual commits', grid(flags.map(({ version, reason }) => [version, reason])));
}

function boundCell(
  { rows, nulls }: ColumnPoint,
  exact: string | null,
  bound: string | null,
  sign: string,
) {
  if (exact !== null) return cell(exact);
  if (bound !== null) return dim(`${sign} ${bound}`);
  return rows !== null && nulls === rows ? '' : '?';
}

export function columnLines(points: ColumnPoint[], flags: Map<string, Flag[]>): Line[] {
  const known = (value: number | null) => (value === null ? '?' : count(value));
  const row = (point: ColumnPoint): Span[] => [
    ...stampCells(point),
    known(point.rows),
    ...(point.exists
      ? [
          known(point.nulls),
          boundCell(point, point.min, point.lowerBound, '≥'),
          boundCell(point, point.max, point.upperBound, '≤'),
          flagLabels(flags.get(point.version)),
        ]
      : ['', '', '', dim('no such column')]),
  ];
  const headings = ['Rows', 'Nulls', 'Minimum', 'Maximum'].map(right);
  return points.length > 0
    ? grid(points.map(row), [...stampHeadings, ...headings])
    : [['The table has no versions.']];
}
