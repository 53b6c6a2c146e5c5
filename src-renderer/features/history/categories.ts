import type { CommitCategory } from '../../../src-main/contract/history';
import {
  Columns3,
  Eraser,
  GitCommitHorizontal,
  GitMerge,
  Minus,
  Pencil,
  Plus,
  RotateCcw,
  Settings2,
  Shrink,
  Sparkles,
  Wrench,
  type Icon,
} from '../../ui/icons';
import type { Tone } from '../../ui/types';

export const categoryLooks: Record<CommitCategory, { label: string; icon: Icon; tone: Tone }> = {
  create: { label: 'Create', icon: Sparkles, tone: 'accent' },
  append: { label: 'Append', icon: Plus, tone: 'success' },
  overwrite: { label: 'Overwrite', icon: Eraser, tone: 'warning' },
  delete: { label: 'Delete', icon: Minus, tone: 'danger' },
  update: { label: 'Update', icon: Pencil, tone: 'teal' },
  merge: { label: 'Merge', icon: GitMerge, tone: 'teal' },
  compaction: { label: 'Compaction', icon: Shrink, tone: 'neutral' },
  restore: { label: 'Restore', icon: RotateCcw, tone: 'accent' },
  schema: { label: 'Schema', icon: Columns3, tone: 'violet' },
  properties: { label: 'Properties', icon: Settings2, tone: 'violet' },
  maintenance: { label: 'Maintenance', icon: Wrench, tone: 'neutral' },
  other: { label: 'Other', icon: GitCommitHorizontal, tone: 'neutral' },
};
