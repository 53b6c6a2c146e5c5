import { tableViews, type TableView } from '../../../src-main/contract/host';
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
  overview: { label: 'Overview', icon: LayoutDashboard },
  history: { label: 'History', icon: History },
  compare: { label: 'Compare', icon: GitCompareArrows },
  data: { label: 'Data', icon: Table2 },
  sql: { label: 'SQL', icon: SquareTerminal },
  files: { label: 'Files', icon: Files },
  schema: { label: 'Schema', icon: Columns3 },
  conflicts: { label: 'Conflicts', icon: GitFork },
  doctor: { label: 'Doctor', icon: Stethoscope },
  maintenance: { label: 'Maintenance', icon: Eraser },
};

export const viewChoices = tableViews.map((value) => ({ value, ...views[value] }));

/** Whether a view shows the one version that the picker names. */
export function showsOneVersion(view: TableView): boolean {
  return !['history', 'compare', 'schema', 'conflicts', 'doctor', 'maintenance'].includes(view);
}
