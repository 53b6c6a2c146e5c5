import { LakewrightError } from '../../contract/errors';
import { isJsonObject, member, type Json } from '../codecs/json';
import { sqlNames } from '../duckdb/sql';
import { allFields, isCollated, type Schema } from '../model/schema';

/** DuckDB has none of Spark's collations, so a query may show collated text, but not compare it. */

/** A cast asks for the bytes, as in a filter. The others do not look at the text. */
const BY_BYTES = new Set(['OPERATOR_CAST', 'OPERATOR_IS_NULL', 'OPERATOR_IS_NOT_NULL']);

type Node = Json | undefined;

const listAt = (node: Node, key: string) => {
  const list = member(node, key);
  return Array.isArray(list) ? list : [];
};
const isColumn = (node: Node) => member(node, 'type') === 'COLUMN_REF';
const lower = (name: Node) => (typeof name === 'string' ? name.toLowerCase() : '');

/** Whether a part of DuckDB's parse of a query can reach one of the names. */
function reaches(node: Node, names: Set<string>): boolean {
  const inAny = (nodes: Node[]) => nodes.some((child) => reaches(child, names));
  if (Array.isArray(node)) return inAny(node);
  if (!isJsonObject(node)) return false;
  const type = member(node, 'type');
  const operand = member(node, 'child') ?? listAt(node, 'children')[0];
  if (typeof type === 'string' && BY_BYTES.has(type) && isColumn(operand)) return false;
  const named = [...listAt(node, 'column_names'), ...listAt(node, 'using_columns')];
  const isUnnamed =
    type === 'STAR' ||
    type === 'POSITIONAL_REFERENCE' ||
    type === 'PIVOT' ||
    member(node, 'ref_type') === 'NATURAL' ||
    (type === 'BASE_TABLE' && listAt(node, 'column_name_alias').length > 0);
  return isUnnamed || named.some((name) => names.has(lower(name))) || inAny(Object.values(node));
}

/** Whether the select list is only output, with no grouping or sorting by column position. */
function onlyShows(query: Node): boolean {
  const modifiers = listAt(query, 'modifiers');
  return (
    member(query, 'aggregate_handling') === 'STANDARD_HANDLING' &&
    listAt(query, 'group_expressions').length === 0 &&
    modifiers.every((modifier) => member(modifier, 'type') !== 'DISTINCT_MODIFIER') &&
    modifiers
      .flatMap((modifier) => listAt(modifier, 'orders'))
      .every((order) => member(member(order, 'expression'), 'class') !== 'CONSTANT')
  );
}

export function requireNoCollatedComparison(query: Node, schema: Schema): void {
  const columns = sqlNames(schema).filter((_, index) =>
    allFields(schema.slice(index, index + 1)).some(({ type }) => isCollated(type)),
  );
  if (columns.length === 0 || !isJsonObject(query)) return;
  const names = new Set(columns.map(lower));
  const items = listAt(query, 'select_list');
  const shown = onlyShows(query)
    ? items.filter((item) => isColumn(item) || member(item, 'type') === 'STAR')
    : [];
  for (const item of shown)
    if (isColumn(item) && reaches(item, names)) names.add(lower(member(item, 'alias')));
  const rest = items.flatMap((item) =>
    shown.includes(item) ? listAt(item, 'replace_list') : [item],
  );
  if (!reaches({ ...query, select_list: rest }, names)) return;
  throw new LakewrightError(
    'query-refused',
    `The query may compare, sort or group ${columns.join(', ')}, whose collation the console cannot apply.`,
    {
      hint: `To go by the bytes, write CAST(${columns[0] ?? ''} AS STRING). Name the columns in place of * in a subquery, or with DISTINCT.`,
    },
  );
}
