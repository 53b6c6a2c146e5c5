import type { Column } from '../../../src-main/contract/tables';
import { clamp } from '../../text/numbers';
import type { GridRow } from './types';

/** Of the grid's monospaced type, in pixels, where hinting rounds it up. */
export const CHARACTER = 7;
export const MIN_WIDTH = 56;
const MAX_FITTED = 340;
const PADDING = 22;
const NULL_LENGTH = 4;
const ARROW_LENGTH = 4;

function shownLength({ cells, changed, before }: GridRow, column: number): number {
  const length = cells?.[column]?.length ?? NULL_LENGTH;
  if (!before || !changed?.columns.includes(column)) return length;
  return length + ARROW_LENGTH + (before[column]?.length ?? NULL_LENGTH);
}

export function fittedWidth({ name, type }: Column, index: number, sample: GridRow[]): number {
  const heading = Math.max(name.length + 2, Math.min(type.length, 16));
  const longest = Math.max(heading, ...sample.map((row) => shownLength(row, index)));
  return clamp(Math.ceil(longest * CHARACTER) + PADDING, MIN_WIDTH, MAX_FITTED);
}
