import { capped, dim, section, widthOf, type Line, type Span } from './lines';

/** Columns are padded up to this width. A longer value is printed whole. */
const MAX_WIDTH = 100;

export type Heading = string | { title: string; right: boolean };

export const right = (title: string): Heading => ({ title, right: true });

const titleOf = (heading: Heading) => (typeof heading === 'string' ? heading : heading.title);

/** Aligned columns. Rows may come in pages: the first gets the headings, and widths only grow. */
export class TextGrid {
  readonly #widths: number[] = [];
  #headed = false;

  constructor(private readonly headings: Heading[] = []) {}

  lines(rows: Span[][]): Line[] {
    const needsHeadings = !this.#headed && rows.length > 0 && this.headings.length > 0;
    const all = needsHeadings
      ? [this.headings.map((heading) => dim(titleOf(heading))), ...rows]
      : rows;
    this.#headed ||= needsHeadings;
    for (const row of all) {
      row.forEach((cell, index) => {
        const width = widthOf(cell);
        this.#widths[index] = Math.max(this.#widths[index] ?? 0, width > MAX_WIDTH ? 0 : width);
      });
    }
    return all.map((row) => row.flatMap((cell, index) => this.#padded(cell, index)));
  }

  #padded(cell: Span, index: number): Span[] {
    const width = this.#widths[index] ?? 0;
    if (width === 0 && cell === '') return [];
    const padding = ' '.repeat(Math.max(0, width - widthOf(cell)));
    const heading = this.headings[index];
    return typeof heading === 'object' && heading.right
      ? [padding, cell, '  ']
      : [cell, padding, '  '];
  }
}

export function grid(rows: Span[][], headings?: Heading[]): Line[] {
  return new TextGrid(headings).lines(rows);
}

/** A titled grid of the first `most` rows. Nothing at all where there are none. */
export function gridSection(title: string, headings: Heading[], rows: Span[][], most: number) {
  return section(
    title,
    capped(rows, most, (shown) => grid(shown, headings)),
  );
}

/** Labelled values, less those that are absent or empty. */
export function facts(pairs: [label: string, value: string | null | undefined][]): Line[] {
  return grid(pairs.flatMap(([label, value]) => (value ? [[dim(label), value]] : [])));
}
