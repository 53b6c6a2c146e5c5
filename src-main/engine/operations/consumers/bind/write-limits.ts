import { quotedName } from '../../../../contract/spark-quoting';
import { parseExpression } from '../../../expression';
import { constantOf } from '../../../expression/tree';
import { lastOf } from '../../../model/field-paths';
import { causeAmong, type LakeTable, type Origin } from '../origins';
import type { Expression, QueryBody, Span } from '../tree';
import { sourcesOf, type Binding, type Value } from './binding';
import { attempt } from './types';

/** Whether a write keeps to the limits that the migration puts on a table's rows. */

const CHECK_IT = 'Check that it cannot.';

/** The expression that each row has in each column, as far as the query spells them out. */
export function cellsOf(query: QueryBody): Expression[][] {
  if (query.kind === 'query') return cellsOf(query.body);
  if (query.kind === 'set') return [];
  const rows =
    query.kind === 'select'
      ? [query.items.map(({ expression }) => expression)]
      : query.rows.map((row) =>
          row.kind === 'struct' ? row.items.map(({ expression }) => expression) : [row],
        );
  if (rows.flat().some(({ kind }) => kind === 'star')) return [];
  return (rows[0] ?? []).map((_, index) => rows.flatMap((row) => row[index] ?? []));
}

const isDefault = (cell: Expression) => cell.kind === 'literal' && /^default$/i.test(cell.text);

function literalOf(cell: Expression) {
  if (cell.kind !== 'literal') return undefined;
  return constantOf(attempt(() => parseExpression(cell.text, [])));
}

/** A column that is left out, or given DEFAULT, may have lost its default. */
export function requireDefault(binding: Binding, at: Span, sources: Origin[]): void {
  const [origin] = sources;
  const cause = binding.before && causeAmong(sources, ['default-dropped']);
  if (!origin?.after || cause?.origin !== origin) return;
  const { name, nullable } = lastOf(origin.after);
  const [message, nextStep] = [`${quotedName(name)} now gets null.`, 'Give it a value.'];
  if (nullable) binding.changes.push({ at, message, cause, nextStep });
  else binding.fail(at, `${quotedName(name)} is NOT NULL, and gets no value.`, cause, nextStep);
}

/** `cells` are the expressions that are written to `to`. There are none if they are not known. */
export function requireFit(
  binding: Binding,
  at: Span,
  from: Value,
  to: Value,
  cells: Expression[],
): void {
  if (!binding.before) return;
  if (cells.some(isDefault)) requireDefault(binding, at, to.sources);
  const name = quotedName(to.name ?? '');
  const literals = cells.length > 0 ? cells.map(literalOf) : [undefined];

  const required = causeAmong(to.sources, ['required']);
  const isNull = from.type.kind === 'void' || literals.includes(null);
  if (required && isNull && to.sources.includes(required.origin))
    binding.fail(at, `${name} cannot be null.`, required, 'Give it a value.');
  else if (required && (isNull || literals.includes(undefined)))
    binding.doubt(at, `It fails if it writes a null to ${name}.`, required, CHECK_IT);

  const shortened = causeAmong(to.sources, ['shortened']);
  const limit = shortened?.origin.after?.at(-1)?.limit;
  if (!limit) return;
  // Spark counts code points, and trailing spaces too.
  const isTooLong = (value: unknown) =>
    typeof value === 'string' && Array.from(value).length > limit.length;
  if (literals.some(isTooLong))
    binding.fail(at, `This text is too long for ${name}.`, shortened, 'Shorten it.');
  else if (literals.some((value) => value !== null && typeof value !== 'string'))
    binding.doubt(at, `It fails if it writes longer text to ${name}.`, shortened, CHECK_IT);
}

export interface RowEffects {
  /** Whether it changes or removes rows that are there. */
  removes: boolean;
  /** The columns that it sets. A new row has them all. */
  sets: Value[] | 'all';
  /** Whether it names partitions, or may replace whole ones. */
  usesPartitions?: boolean;
}

export function requireAllowed(
  binding: Binding,
  at: Span,
  { name: table, gains }: LakeTable,
  { removes, sets, usesPartitions }: RowEffects,
): void {
  if (!binding.before) return;
  if (removes && gains.isAppendOnly) {
    const message = `It changes or removes rows. The migration makes ${table} append-only.`;
    binding.failures.push({ at, table, message, nextStep: 'Retire it before the migration.' });
  }
  if (usesPartitions && gains.isRepartitioned) {
    const message = `It may fail, or replace other rows. The migration repartitions ${table}.`;
    binding.doubts.push({ at, table, message, nextStep: 'Check it against the new partitions.' });
  }
  const set = sets === 'all' ? null : sourcesOf(sets).map(({ after }) => after?.[0]?.identity);
  for (const { name, inputs } of gains.constraints) {
    if (set && !inputs.some((identity) => set.includes(identity))) continue;
    const message = `It fails if it writes a row that breaks ${name}. The migration adds that constraint to ${table}.`;
    binding.doubts.push({ at, table, message, nextStep: CHECK_IT });
  }
}
