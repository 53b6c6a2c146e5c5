import { tableViews, viewLabels, type TableView } from '../../../src-main/contract/host';
import {
  Columns3,
  Eraser,
  Files,
  GitCompareArrows,
  GitFork,
  History,
  LayoutDashboard,
  SquareTerminal,
  Stethoscope,
  Table2,
} from '../../ui/icons';
import type { Choice } from '../../ui/types';

export const views: Record<TableView, Choice> = {
  overview: { label: viewLabels.overview, icon: LayoutDashboard },
  history: { label: viewLabels.history, icon: History },
  compare: { label: viewLabels.compare, icon: GitCompareArrows },
  data: { label: viewLabels.data, icon: Table2 },
  sql: { label: viewLabels.sql, icon: SquareTerminal },
  files: { label: viewLabels.files, icon: Files },
  schema: { label: viewLabels.schema, icon: Columns3 },
  conflicts: { label: viewLabels.conflicts, icon: GitFork },
  doctor: { label: viewLabels.doctor, icon: Stethoscope },
  maintenance: { label: viewLabels.maintenance, icon: Eraser },
};

export const viewChoices = tableViews.map((value) => ({ value, ...views[value] }));

/** Whether a view shows the one version that the picker names. */
export function showsOneVersion(view: TableView): boolean {
  return !['history', 'compare', 'schema', 'conflicts', 'doctor', 'maintenance'].includes(view);
}
