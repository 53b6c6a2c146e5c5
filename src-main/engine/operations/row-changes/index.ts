import type { RowIntent } from '../../../contract/row-changes';
import type { Ground, Proposal } from '../plans/proposal';
import { proposeCellEdits } from './cells';
import { proposeDeduplication } from './deduplicate';
import { proposeMerge } from './merge';
import { proposeRewrite } from './rewrite-column';
import { proposeDelete, proposeUpdate } from './where';

export function proposeRowChange(ground: Ground, intent: RowIntent): Promise<Proposal> {
  switch (intent.kind) {
    case 'delete':
      return proposeDelete(ground, intent);
    case 'update':
      return proposeUpdate(ground, intent);
    case 'merge':
      return proposeMerge(ground, intent);
    case 'deduplicate':
      return proposeDeduplication(ground, intent);
    case 'edit-cells':
      return proposeCellEdits(ground, intent);
    case 'rewrite-column':
      return proposeRewrite(ground, intent);
  }
}
