import type { ItemRange } from '../../calls/page-cache';
import { clamp } from '../../text/numbers';

export interface Position {
  row: number;
  column: number;
}

/** A rectangle of cells. `focus` is the corner that moves. */
export interface CellSelection {
  anchor: Position;
  focus: Position;
}

export interface Bounds {
  rows: ItemRange;
  columns: ItemRange;
}

export interface GridSize {
  rows: number;
  columns: number;
}

export function boundsOf({ anchor, focus }: CellSelection): Bounds {
  const span = (a: number, b: number) => ({ start: Math.min(a, b), end: Math.max(a, b) + 1 });
  return { rows: span(anchor.row, focus.row), columns: span(anchor.column, focus.column) };
}

export function holds({ start, end }: ItemRange, index: number): boolean {
  return index >= start && index < end;
}

export function everything(size: GridSize): CellSelection {
  return { anchor: { row: size.rows - 1, column: size.columns - 1 }, focus: { row: 0, column: 0 } };
}

/** Where a key takes the focus, or null for a key that does not move it. */
export function destination(
  from: Position,
  press: { key: string; toEdge: boolean; pageRows: number },
  size: GridSize,
): Position | null {
  const step = press.toEdge ? Infinity : 1;
  const rowEdge = press.toEdge ? Infinity : 0;
  const moves: Record<string, [rows: number, columns: number]> = {
    ArrowUp: [-step, 0],
    ArrowDown: [step, 0],
    ArrowLeft: [0, -step],
    ArrowRight: [0, step],
    PageUp: [-press.pageRows, 0],
    PageDown: [press.pageRows, 0],
    Home: [-rowEdge, -Infinity],
    End: [rowEdge, Infinity],
  };
  const move = moves[press.key];
  if (!move) return null;
  return {
    row: clamp(from.row + move[0], 0, size.rows - 1),
    column: clamp(from.column + move[1], 0, size.columns - 1),
  };
}
