import { parse, splitNumber } from 'lossless-json';

export type Row = Record<string, unknown>;

function exactNumber(text: string): number | bigint | string {
  const number = Number(text);
  if (splitNumber(text).digits === splitNumber(String(number)).digits) return number;
  const trimmed = text.includes('.') ? text.replace(/\.?0*$/, '') : text;
  return /^-?\d+$/.test(trimmed) ? BigInt(trimmed) : trimmed;
}

/** A number that a double would change becomes a bigint or, if it has a fraction, a string. */
export function parseExact(json: string): unknown {
  return parse(json, null, exactNumber);
}

/** Reads Lakewright's JSON Lines export into the form in which the other engines give rows. */
export function parseJsonLines(lines: string): Row[] {
  return lines
    .split('\n')
    .filter(Boolean)
    .map((line) => parseExact(line) as Row);
}

function sortKey(value: unknown): string {
  if (value === null || typeof value !== 'object') return String(value).padStart(24);
  const members = Object.entries(value).map(([key, item]) => `${key}:${sortKey(item)}`);
  return members.sort().join();
}

/** Puts rows in an order that depends only on their values. */
export function sorted<T>(rows: T[]): T[] {
  return rows
    .map((row) => ({ row, key: sortKey(row) }))
    .sort((left, right) => (left.key < right.key ? -1 : Number(left.key > right.key)))
    .map(({ row }) => row);
}
