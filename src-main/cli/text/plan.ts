import type { Plan, PlanEffect, PlanItem } from '../../contract/plans';
import { bytes, count } from '../../contract/text';
import { isEstimated } from '../../contract/work';
import { repairLines } from './doctor';
import { facts, grid, right } from './grid';
import { bold, dim, section, yellow, type Line, type Span } from './lines';
import { cleanupLines } from './maintenance';
import { schemaChanges, valueChange } from './values';
import { workLines } from './work';

function effectLines(effect: PlanEffect, isEstimate: boolean): Line[] {
  const row = (label: string, measure: 'rows' | 'files' | 'bytes', format = count) => [
    label,
    ...[
      effect.before[measure],
      effect[measure].added,
      effect[measure].removed,
      effect.after[measure],
    ].map(
      (value, place) =>
        (isEstimate && measure !== 'rows' && place % 2 === 1 ? '≈ ' : '') + format(value),
    ),
  ];
  return grid(
    [row('Rows', 'rows'), row('Files', 'files'), row('Size', 'bytes', bytes)],
    ['', ...['Now', 'In', 'Out', 'After'].map(right)],
  );
}

const stays = ({ before, after }: PlanItem) => before === after;

function itemRow(item: PlanItem): Span[] {
  const [mark = '', ...rest] = stays(item)
    ? ['=', item.key, item.before ?? 'not set']
    : valueChange(item);
  return [mark, dim(item.topic), ...rest, dim(item.note ?? '')];
}

/** The one printer for every kind of plan. */
export function planLines({
  title,
  summary,
  table,
  baseVersion,
  effect,
  risks,
  repair,
  work,
  cleanup,
}: Plan): Line[] {
  const { unchangedColumns, items } = effect;
  const sameColumns = unchangedColumns.length > 0 ? [['=  ', unchangedColumns.join(', ')]] : [];
  return [
    [bold(title)],
    [summary],
    [],
    ...facts([
      ['Table', table.address.table],
      ['Catalog', table.address.catalog],
      ['Based on', baseVersion],
    ]),
    ...(cleanup
      ? cleanupLines(cleanup)
      : section('Effect', effectLines(effect, isEstimated({ effect, work })))),
    ...(work ? workLines(work) : []),
    ...(repair ? repairLines(repair) : []),
    ...section('Columns', [...schemaChanges(effect.schema), ...sameColumns]),
    ...section('Also changes', grid(items.filter((item) => !stays(item)).map(itemRow))),
    ...section('Stays as it is', grid(items.filter(stays).map(itemRow))),
    ...section(
      'Risks',
      grid(
        risks.map(({ severity, message }) => [
          (severity === 'warning' ? yellow : dim)(severity),
          message,
        ]),
      ),
    ),
  ];
}
