import type { RowChangeKind } from '../../../src-main/contract/diff';
import type { Tone } from '../../ui/types';

export const changeLooks: Record<RowChangeKind, { sign: string; tone: Tone }> = {
  added: { sign: '+', tone: 'success' },
  removed: { sign: '−', tone: 'danger' },
  changed: { sign: '±', tone: 'warning' },
};
