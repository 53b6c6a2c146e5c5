import type { RowIntent } from '../../../contract/row-changes';
import type { Ground, Proposal } from '../plans/proposal';
import { groundInZone } from '../zones/check';
import { proposeCellEdits } from './cells';
import { proposeDeduplication } from './deduplicate';
import { proposeMerge } from './merge';
import { proposeRewrite } from './rewrite-column';
import { proposeDelete, proposeUpdate } from './where';

export function proposeRowChange(given: Ground, intent: RowIntent): Promise<Proposal> {
  const ground = groundInZone(given, intent);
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
