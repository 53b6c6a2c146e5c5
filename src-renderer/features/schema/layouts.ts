import type { TableRules } from '../../../src-main/contract/schema';
import {
  describeColumns,
  describeOrder,
  type EditOf,
  type SchemaEdit,
} from '../../../src-main/contract/schema-edits';
import { isSame } from './edit-list';

/** How one list of columns, such as the sort order, is edited as a line of text. */
export interface LayoutKind {
  title: string;
  placeholder: string;
  ops: SchemaEdit['op'][];
  /** The text after these edits, which are all of its `ops`. Undefined if the format lacks it. */
  text(rules: TableRules, edits: SchemaEdit[]): string | undefined;
  /** The clause that leads from the table's own value to the text. */
  clause(text: string, rules: TableRules, edits: SchemaEdit[]): string;
}

export type Distribution = EditOf<'order'>['distribution'];

export const DISTRIBUTIONS: [Distribution, label: string][] = [
  ['range', 'Across files'],
  [null, 'Within each file'],
  ['hash', 'By partition'],
];

const lastOrder = (edits: SchemaEdit[]) => edits.findLast((edit) => edit.op === 'order');

/** How a sort order applies. Iceberg sorts across files unless the table says otherwise. */
export function distributionOf(
  { properties, sortOrder }: TableRules,
  edits: SchemaEdit[],
): Distribution {
  const drafted = lastOrder(edits)?.distribution;
  if (drafted !== undefined) return drafted === 'none' ? 'range' : drafted;
  const mode = properties['write.distribution-mode']?.toLowerCase();
  if (mode === 'none' && sortOrder?.length) return null;
  return mode === 'hash' ? mode : 'range';
}

export function orderClause(text: string, distribution: Distribution): string {
  const start = distribution === 'hash' ? 'WRITE DISTRIBUTED BY PARTITION' : 'WRITE';
  if (text === '') return `${start} UNORDERED`;
  return `${start} ${distribution === 'range' ? '' : 'LOCALLY '}ORDERED BY ${text}`;
}

export const SORT_ORDER: LayoutKind = {
  title: 'Sort order',
  placeholder: 'None. For example: region, day(ordered_at) DESC',
  ops: ['order'],
  text: ({ sortOrder }, edits) =>
    sortOrder ? describeOrder(lastOrder(edits)?.fields ?? sortOrder) : undefined,
  clause: (text, rules, edits) => orderClause(text, distributionOf(rules, edits)),
};

export const LAYOUTS: LayoutKind[] = [
  {
    title: 'Clustering',
    placeholder: 'None. For example: region, ordered_at',
    ops: ['cluster'],
    text({ clustering }, edits) {
      const drafted = edits.findLast((edit) => edit.op === 'cluster')?.columns;
      return clustering ? describeColumns(drafted ?? clustering) : undefined;
    },
    clause: (text) => `CLUSTER BY ${text || 'NONE'}`,
  },
  SORT_ORDER,
  {
    title: 'Identifier fields',
    placeholder: 'None. For example: order_id, line',
    ops: ['set-identifiers', 'drop-identifiers'],
    text({ identifiers }, edits) {
      if (!identifiers) return undefined;
      const columns = edits.reduce((kept, edit) => {
        if (edit.op !== 'drop-identifiers') return 'columns' in edit ? edit.columns : kept;
        return kept.filter((column) => !edit.columns.some((gone) => isSame(gone, column)));
      }, identifiers);
      return describeColumns(columns);
    },
    clause: (text, { identifiers }) =>
      text
        ? `SET IDENTIFIER FIELDS ${text}`
        : `DROP IDENTIFIER FIELDS ${describeColumns(identifiers ?? [])}`,
  },
];
