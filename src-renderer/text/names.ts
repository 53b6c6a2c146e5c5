import { showUnseen } from '../../src-main/contract/text';

const MAX_SHOWN = 300;
const SYMBOLS: Record<string, string> = { '\n': '↵', '\t': '⇥' };

/** Snapshot ids run to 19 digits, and their start tells them apart. */
export function shortVersion(version: string): string {
  return /^-?\d{11,}$/.test(version) ? `${version.slice(0, 7)}…` : version;
}

export { qualifiedName } from '../../src-main/contract/lake-text';

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** What was typed, or undefined if it is blank. */
export function optional(text: string): string | undefined {
  return text.trim() || undefined;
}

/** Splits before the last name, which keeps its separator. */
export function splitPath(path: string): [folder: string, name: string] {
  const cut = path.search(/[/\\][^/\\]+[/\\]*$/);
  return cut < 0 ? ['', path] : [path.slice(0, cut), path.slice(cut)];
}

export function baseName(path: string): string {
  return splitPath(path)[1].replaceAll(/[/\\]/g, '') || path;
}

/** A value fit for one line: cut short, with unseen characters shown. */
export function oneLine(text: string): string {
  const shown = text.length > MAX_SHOWN ? `${text.slice(0, MAX_SHOWN)}…` : text;
  return showUnseen(shown, SYMBOLS);
}
