import type { CommitLabel } from '../../../src-main/contract/conflicts';
import { oneLine, shortVersion } from '../../text/names';

/** SVG text cannot shorten itself, so this goes by the width of an average letter. */
export function fitted(text: string, pixels: number): string {
  const letters = Array.from(oneLine(text));
  const room = Math.max(3, Math.floor(pixels / 6.4));
  return letters.length <= room ? letters.join('') : `${letters.slice(0, room - 1).join('')}…`;
}

/** A partition's label without its field names. */
export function partitionValues(label: string): string {
  return label.replaceAll(/(?<=^|, |\/)\w+=(?=.)/g, '');
}

export function commitTitle({ operation, writer }: CommitLabel): string {
  return oneLine(writer ? `${operation} by ${writer}` : operation);
}

export function versionText(version: string | null): string {
  return version === null ? '' : shortVersion(version);
}

const clockTime = { hour: '2-digit', minute: '2-digit' } as const;
const withDay = new Intl.DateTimeFormat('en-GB', { day: 'numeric', month: 'short', ...clockTime });
const withSeconds = new Intl.DateTimeFormat('en-GB', { ...clockTime, second: '2-digit' });
const HALF_DAY = 43_200_000;

/** As finely as an axis that spans so many milliseconds needs. */
export function tickTime(iso: string, span: number): string {
  const time = Date.parse(iso);
  return Number.isNaN(time) ? '' : (span > HALF_DAY ? withDay : withSeconds).format(time);
}
