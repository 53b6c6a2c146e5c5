import type { CheckedEdit, Verdict } from '../../../src-main/contract/schema';
import { ArrowUp, Ban, CircleCheck, Clock, RefreshCw, type Icon } from '../../ui/icons';
import type { Tone } from '../../ui/types';

interface Look {
  label: string;
  tone: Tone;
  icon: Icon;
}

/** The worst first. */
const LOOKS: Record<Verdict | 'checking', Look> = {
  refused: { label: 'Refused', tone: 'danger', icon: Ban },
  checking: { label: 'Not yet checked', tone: 'neutral', icon: Clock },
  rewrite: { label: 'Needs a rewrite', tone: 'violet', icon: RefreshCw },
  upgrade: { label: 'Needs an upgrade', tone: 'warning', icon: ArrowUp },
  safe: { label: 'Safe', tone: 'success', icon: CircleCheck },
};

/** The look of the worst verdict; undefined if there is none. */
export function lookOf(edits: (CheckedEdit | undefined)[]): Look | undefined {
  const states = edits.map((edit) =>
    edit?.awaitsData && edit.verdict !== 'refused' ? 'checking' : edit?.verdict,
  );
  return Object.entries(LOOKS).find(([state]) => states.some((own) => own === state))?.[1];
}
