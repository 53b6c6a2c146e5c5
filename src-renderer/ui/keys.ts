const isMac = navigator.userAgent.includes('Mac');

/** Ctrl, or Command on macOS. */
export function hasModifier(event: KeyboardEvent | MouseEvent): boolean {
  return (isMac ? event.metaKey : event.ctrlKey) && !event.altKey;
}

export function shortcut(key: string): string {
  return isMac ? `⌘${key}` : `Ctrl+${key}`;
}
