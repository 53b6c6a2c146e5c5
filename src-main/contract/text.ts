import type { PartitionValue } from './tables';

const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'];
/** Control characters, and marks that hide or reorder the text around them. */
const UNSEEN = /[\p{Cc}\u200b\u2028-\u202e\u2066-\u2069\ufeff]/gu;

/** Null is a count that nothing recorded, which must never look like zero. */
export function count(value: number | null): string {
  return value === null ? '—' : value.toLocaleString('en-GB');
}

export function bytes(value: number | null): string {
  if (value === null) return '—';
  let scaled = value;
  let unit = 0;
  for (; scaled >= 1023.5 && unit < BYTE_UNITS.length - 1; unit++) scaled /= 1024;
  return `${Number(scaled.toFixed(scaled < 100 ? 1 : 0))} ${BYTE_UNITS[unit] ?? ''}`;
}

export function plural(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
}

/** As in "a, b and c". */
export function listed(items: string[]): string {
  return new Intl.ListFormat('en-GB').format(items);
}

export function partitionLabel(values: PartitionValue[]): string {
  return values.map(({ name, value }) => `${name}=${value ?? 'NULL'}`).join(', ');
}

/** Writes each unseen character as its symbol, or else as a `\u` escape. */
export function showUnseen(text: string, symbols: Partial<Record<string, string>>): string {
  return text.replaceAll(
    UNSEEN,
    (unseen) => symbols[unseen] ?? `\\u${unseen.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** As in "int → bigint", or whichever side there is. */
export function transition(before: string | null, after: string | null): string {
  return before === null || after === null ? (before ?? after ?? '') : `${before} → ${after}`;
}
