import { messageOf } from '../../src-main/contract/errors';

const SHOWN_MS = 5000;

/** A passing message, which the status bar shows and screen readers speak. */
export const announcement = $state({ text: '' });

let timer: ReturnType<typeof setTimeout> | undefined;

export function announce(text: string): void {
  announcement.text = text;
  clearTimeout(timer);
  timer = setTimeout(() => (announcement.text = ''), SHOWN_MS);
}

export async function copy(
  text: string | Promise<string>,
  what: string | (() => string),
): Promise<void> {
  try {
    await navigator.clipboard.writeText(await text);
    announce(`Copied ${typeof what === 'string' ? what : what()}`);
  } catch (error) {
    announce(`Nothing was copied. ${messageOf(error)}`);
  }
}
