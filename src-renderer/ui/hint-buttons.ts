import { getContext, setContext } from 'svelte';
import type { HintAction, HintOption } from '../../src-main/contract/hints';

/** What the buttons in hints do. One that has no handler is shown as its name. */
export type HintHandlers = Partial<
  Record<HintAction | HintOption, (value?: string | number) => void>
>;

const KEY = Symbol('hint handlers');

export function hintHandlers(): HintHandlers {
  return getContext<HintHandlers | undefined>(KEY) ?? {};
}

/** Adds handlers for the hints within a component. Call it while the component initialises. */
export function handleHints(handlers: HintHandlers): void {
  setContext(KEY, { ...hintHandlers(), ...handlers });
}

/** Reveals and focuses the control of that `name`, once the form that holds it is on screen. */
export function focusOption(name: HintOption): void {
  requestAnimationFrame(() => {
    // A dialog comes after the view that it covers.
    const control = [...document.getElementsByName(name)].at(-1);
    control?.closest('details')?.setAttribute('open', '');
    control?.focus();
  });
}
