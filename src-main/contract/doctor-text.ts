import type { Depth, DisputedRows, EngineEffect } from './doctor';
import { count, listed, plural } from './text';

/** What the window, the command line and the incident report all say of a diagnosis. */

export const depthWords: Record<Depth, { label: string; meaning: string }> = {
  metadata: {
    label: 'metadata only',
    meaning: 'Only metadata was checked: statistics were not compared with every data file.',
  },
  footers: {
    label: 'footers',
    meaning:
      'Metadata was checked against the footer of every data file, but not against its rows.',
  },
  rows: { label: 'all rows', meaning: 'Metadata was checked against every row.' },
};

/** As in "Spark and Trino: Cannot open the table." */
export function effectText({ engines, effect }: EngineEffect): string {
  return `${listed(engines)}: ${effect}`;
}

/** How often a history holds a row. */
export function copiesText(copies: number): string {
  return ['absent', 'once', 'twice'][copies] ?? `${count(copies)} times`;
}

export function disputeText({ rows, groups, assumed }: DisputedRows): string {
  const unlisted = groups.reduce((left, group) => left - group.rows, rows);
  return [
    rows === 0 ? 'The histories hold the same rows.' : `They disagree on ${plural(rows, 'row')}.`,
    ...(unlisted > 0 ? [`The groups here leave out ${count(unlisted)}.`] : []),
    ...(assumed.length > 0 ? [`This assumes ${listed(assumed)} for a later choice.`] : []),
  ].join(' ');
}
