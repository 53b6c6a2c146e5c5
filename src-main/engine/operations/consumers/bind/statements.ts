import { quotedName } from '../../../../contract/spark-quoting';
import { plural } from '../../../../contract/text';
import { lastOf } from '../../../model/field-paths';
import { causeAmong, type Origin } from '../origins';
import { referenceTo, sameName, spanOf } from '../tree';
import type { Assignment, Expression, Insert, Merge, Span, StatementBody, Target } from '../tree';
import { stores, type AssignmentRules } from './assignments';
import { ANY_CHANGE, RESHAPED, sourcesOf } from './binding';
import type { Binding, Column, Columns, Found, Value } from './binding';
import { renamed } from './generators';
import { resolve, valueOf, type Layer } from './names';
import { QueryBinder } from './queries';
import { bindRelation, instance, NOTHING, together, visible } from './relations';
import { isDoubted, shown } from './types';
import {
  cellsOf,
  requireAllowed,
  requireDefault,
  requireFit,
  type RowEffects,
} from './write-limits';

/** Binds what a statement writes to one table. */
class Writer {
  readonly queries: QueryBinder;
  readonly target: Columns;
  readonly #found: Found;

  constructor(
    private readonly binding: Binding,
    private readonly statement: Target,
  ) {
    const { table, alias, ctes } = statement;
    this.queries = new QueryBinder(binding).with(ctes);
    this.#found = binding.catalog.find(table, binding);
    this.target = instance(
      binding,
      this.#found,
      alias.name ? [alias.name.text] : this.#found.name,
      table,
    );
  }

  assign(assignments: Assignment[], layers: Layer[]): Value[] {
    const binder = this.queries.expressions(layers);
    return assignments.map((assignment) => {
      const to = resolve(this.binding, assignment.target, [this.target]);
      const { value } = assignment;
      this.#store(value, binder.value(value), to, 'by-name', [value]);
      return to;
    });
  }

  requireAllowed(effects: RowEffects): void {
    const { table } = this.#found;
    if (table) requireAllowed(this.binding, this.statement.table, table, effects);
  }

  insert({ columns, partition, query, replaceWhere, isOverwrite, table }: Insert): void {
    const { binding, target } = this;
    this.requireAllowed({
      removes: isOverwrite || replaceWhere !== undefined,
      sets: 'all',
      usesPartitions: isOverwrite || partition.length > 0,
    });
    const source = this.queries.query(query);
    this.queries.expressions([target]).condition(replaceWhere);
    const keys = partition.map(({ name }) => resolve(binding, [name], [target]));
    const fixed = keys.filter((_, index) => partition[index]?.isStatic);
    const listed = Array.isArray(columns)
      ? columns.map((name) => resolve(binding, [name], [target]))
      : undefined;
    if (source.open.length + target.open.length > 0) return;
    const isByName = columns === 'by-name' && this.#found.table?.rules.insertsFieldsByName;
    const matching = isByName ? 'by-name' : 'by-position';
    const written =
      columns === 'by-name'
        ? source.columns.map(({ name, at }) =>
            resolve(binding, [{ ...at, text: name }], [target], `into ${name}`),
          )
        : (listed ??
          visible(target)
            .filter(({ id }) => !fixed.some((key) => key.id === id))
            .map((column) => valueOf(column, table)));

    const cause = binding.cause(table, [...source.columns, ...written], RESHAPED);
    if (written.length !== source.columns.length) {
      const message = `It gives ${plural(source.columns.length, 'value')} for ${plural(written.length, 'column')}.`;
      const left = written.slice(source.columns.length);
      if (!listed && left.length > 0 && left.every((column) => this.#isFilled(column.sources[0])))
        binding.doubt(table, message, cause);
      else binding.fail(table, message, cause, 'Name the columns, in the INSERT and in its query.');
      return;
    }
    // A generator in the list gives several columns, so its cells no longer line up.
    const cells = cellsOf(query).length === written.length ? cellsOf(query) : [];
    for (const key of fixed) requireFit(binding, key.at, key, key, []);
    for (const [index, column] of source.columns.entries()) {
      const to = written[index] ?? valueOf(column, table);
      this.#store(column.at, valueOf(column, column.at), to, matching, cells[index]);
      this.#requireSameTarget(column, to);
    }
    this.#requireAll(table, [...fixed, ...written]);
  }

  merge({ source: relation, on, clauses }: Merge): void {
    const { binding, target, queries } = this;
    const source = bindRelation(queries, relation);
    const sides = { source, target, both: together(target, source) };
    queries.expressions([sides.both]).condition(on);
    for (const { sees, condition, assignments, ...at } of clauses) {
      queries.expressions([sides[sees]]).condition(condition);
      const written = assignments === 'all' ? 'all' : this.assign(assignments, [sides[sees]]);
      const isInsert = sees === 'source';
      this.requireAllowed({ removes: !isInsert, sets: isInsert ? 'all' : written });
      if (written !== 'all') {
        if (isInsert) this.#requireAll(at, written);
        continue;
      }
      if (source.open.length > 0) continue;
      for (const column of visible(target)) {
        const from = visible(source).find(({ name }) => sameName(name, column.name));
        const earlier = binding.visit(at, `from ${column.id}`, from ? [from] : []);
        if (from) this.#store(at, valueOf(from, at), valueOf(column, at), 'by-name');
        else {
          const changed = [...column.sources, ...(earlier?.sources ?? [])];
          const message = `* needs a column ${quotedName(column.name)} in the source.`;
          const why = binding.before && causeAmong(changed, ['added', 'renamed', 'dropped']);
          if (this.#isFilled(column.sources[0])) binding.doubt(at, message, why);
          else
            binding.fail(
              at,
              message,
              why,
              'Add it to the source, or list the columns in place of *.',
            );
        }
      }
    }
  }

  #isFilled(origin: Origin | undefined): boolean {
    const field = origin?.[this.binding.before ? 'after' : 'before']?.[0];
    if (!field) return false;
    return (
      field.default !== undefined || (this.#found.table?.computed.includes(field.identity) ?? false)
    );
  }

  #store(
    at: Span,
    from: Value,
    to: Value,
    matching: AssignmentRules['matching'],
    cells: Expression[] = [],
  ): void {
    const { binding } = this;
    const castsOnWrite = this.#found.table?.rules.castsOnWrite;
    const fits = stores(from.type, to.type, { castsOnWrite, matching });
    const name = quotedName(to.name ?? '');
    if (fits === false && !isDoubted(from.type)) {
      const cause = binding.before && causeAmong(sourcesOf([to, from]), ANY_CHANGE);
      const message = `${name} is ${shown(to.type)}, and cannot take ${shown(from.type)}.`;
      binding.fail(at, message, cause, 'Give it a value of its own type.');
      return;
    }
    const typing = { type: to.type, tolerates: () => fits === true };
    binding.typed(at, `The write to ${name}`, [from, to], typing, `store ${to.id}`);
    requireFit(binding, at, from, to, cells);
  }

  /** By position, a value goes to another column when columns move. */
  #requireSameTarget(from: Column, to: Value): void {
    const { binding } = this;
    const earlier = binding.visit(from.at, `target of ${from.id}`, [to]);
    if (!earlier || earlier.ids[0] === to.id || isDoubted(to.type)) return;
    if (binding.changes.some(({ at }) => at === this.statement.table)) return;
    binding.changes.push({
      at: this.statement.table,
      message: `${from.name} is now written to another column, ${quotedName(to.name ?? '')}.`,
      cause: causeAmong([...to.sources, ...earlier.sources], ['added', 'dropped', 'renamed']),
      nextStep: 'Name the columns, in the INSERT and in its query.',
    });
  }

  #requireAll(at: Span, written: Value[]): void {
    const { binding } = this;
    if (!this.#found.table || written.some(({ type }) => isDoubted(type))) return;
    for (const { id, name, sources } of visible(this.target)) {
      if (written.some((value) => value.id === id) || this.#isFilled(sources[0])) continue;
      requireDefault(binding, at, sources);
      const path = sources[0]?.[binding.before ? 'after' : 'before'];
      if (!path || lastOf(path).nullable) continue;
      const cause = binding.before && causeAmong(sources, ['required', 'added']);
      const message = `${quotedName(name)} is NOT NULL, and gets no value.`;
      binding.fail(at, message, cause, 'Give it a value.');
    }
  }
}

/** The columns of a query's or a view's result. A writer has none. */
export function bindStatement(binding: Binding, body: StatementBody): Columns {
  if (body.kind === 'unreadable') {
    binding.doubt(body.at, body.message, undefined, body.nextStep);
    return { columns: [], open: [[]] };
  }
  const queries = new QueryBinder(binding);
  if (body.kind === 'query') return queries.query(body);
  if (body.kind === 'definition') {
    const result = renamed(binding, queries.query(body.query), body.columns, spanOf(body.columns));
    queries.expressions([result]).values(body.partitioning.map((name) => referenceTo([name])));
    return result;
  }
  const writer = new Writer(binding, body);
  if (body.kind === 'insert') writer.insert(body);
  else if (body.kind === 'merge') writer.merge(body);
  else {
    writer.queries.expressions([writer.target]).values(body.reads);
    const sets = writer.assign(body.assignments, [writer.target]);
    writer.requireAllowed({ removes: body.changesRows, sets });
  }
  return NOTHING;
}

/** A table or a view cannot have two columns of one name. */
export function requireDistinctNames(binding: Binding, { columns }: Columns): void {
  const seen = new Map<string, Column>();
  for (const column of columns) {
    const twin = seen.get(column.name.toLowerCase());
    seen.set(column.name.toLowerCase(), column);
    if (!twin) continue;
    const cause = binding.before && causeAmong(sourcesOf([twin, column]), ['added', 'renamed']);
    const message = `The result has two columns named ${quotedName(column.name)}.`;
    binding.fail(column.at, message, cause, 'Leave one out, or give it an alias.');
  }
}
