/** Keeps the keyboard focus somewhere useful when the focused element is removed. */

let lastOnPage: HTMLElement | undefined;

// A dialog may be opened from a menu, or from another dialog, which is gone when it closes.
document.addEventListener('focusin', ({ target }) => {
  if (target instanceof HTMLElement && !target.closest('.floating')) lastOnPage = target;
});

const isUsable = (element: Element | null | undefined): element is HTMLElement =>
  element instanceof HTMLElement &&
  element !== document.body &&
  element.isConnected &&
  !element.closest('[inert]');

/** Gives the focus to the first usable candidate, unless something usable has it. */
export function rescueFocus(...candidates: (Element | null | undefined)[]): void {
  if (!isUsable(document.activeElement)) candidates.find(isUsable)?.focus();
}

/** Returns to where the keyboard was before a dialog, or else to the view on screen. */
export function returnFocus(): void {
  if (document.querySelector('[aria-modal="true"]')) return;
  rescueFocus(lastOnPage, ...document.querySelectorAll('[role="tabpanel"]'));
}
