import type { Expression } from '../../expression';
import type { Assignment } from '../../expression/assignment';
import { invalid } from '../../expression/errors';
import { junction, not } from '../../expression/predicates';
import type { MergeClause, MergeScope } from '../../expression/syntax/merge';
import { BOOLEAN, columnAt, inputsOf, literal, STRING } from '../../expression/tree';
import { lastOf, namesOf, pathByNames } from '../../model/field-paths';
import { childrenOf, pathName, type Field, type FieldPath } from '../../model/schema';
import type { WriteConstraints } from '../../model/writing';
import { ABSENT, lackingPattern, shapesOf } from '../../sources/absence';
import type { TableRule } from '../zones/evidence';
import type { Patch } from './new-values';

/** Rewrites a merge's clauses so that a key which a source row leaves out sets nothing. */
export class AbsentKeys {
  readonly #keys: Set<string>;

  constructor(
    private readonly scope: MergeScope,
    private readonly absences: string[][],
    private readonly writeConstraints: WriteConstraints,
    private readonly rules: TableRule[],
  ) {
    this.#keys = new Set(absences.flat());
  }

  /**
   * An ordinary column keeps its value by a CASE. What the table fills in or checks depends on
   * which columns are set at all, so there the clause is split: one for each set of absent keys.
   */
  clausesFor(clause: MergeClause): MergeClause[] {
    const { match, condition, assignments } = clause;
    if (!assignments) return [clause];
    const isInsert = match === 'NOT MATCHED';
    const splitKey = ({ path: [field], value }: Assignment) => {
      const key = this.#keyOf(value);
      return key && this.#keys.has(key) && field && this.#hasConstraint(field, isInsert)
        ? [key]
        : [];
    };
    const keys = [...new Set(assignments.flatMap(splitKey))];
    return shapesOf(this.absences, keys).map((shape) => {
      const tests = keys.map((key) =>
        shape.includes(key) ? this.#lacks(key) : not(this.#lacks(key)),
      );
      const all = [...tests, ...(condition ? [condition] : [])];
      const given = assignments.filter((one) => !splitKey(one).some((key) => shape.includes(key)));
      return {
        match,
        condition: all.length > 1 ? junction('and', all) : all[0],
        assignments: given.map((one) => (isInsert ? this.#defaulting(one) : this.#keeping(one))),
      };
    });
  }

  #hasConstraint(field: Field, isInsert: boolean): boolean {
    const { generated, defaults, identities } = this.writeConstraints;
    if (isInsert) return generated.has(field) || defaults.has(field) || identities.has(field);
    return this.rules.some(({ holds }) => inputsOf(holds).includes(field));
  }

  /** In a new row, a field that a struct leaves out takes its default. */
  #defaulting({ path, value }: Assignment): Patch {
    const key = this.#keyOf(value);
    if (!value || key === undefined) return { path, value };
    const unchanged = this.#inside(value, key).flatMap((absent) => {
      const target = pathByNames(this.scope.target, namesOf([...path, ...absent.path]));
      const fallback = target && this.writeConstraints.defaults.get(lastOf(target));
      if (!target || typeof fallback !== 'object') return [];
      if (fallback.value === undefined)
        throw invalid(
          `Lakewright cannot apply the default of ${pathName(target)}.`,
          'Give it a value.',
        );
      return [{ ...absent, instead: literal(lastOf(target).type, fallback.value) }];
    });
    return { path, value, unchanged };
  }

  #keeping(assignment: Assignment): Patch {
    const { path, value } = assignment;
    const key = this.#keyOf(value);
    if (!value || key === undefined) return assignment;
    const unchanged = this.#inside(value, key);
    if (!this.#keys.has(key)) return { path, value, unchanged };
    const then = columnAt([this.scope.t, ...path], value.type);
    const branches = [{ when: this.#lacks(key), then }];
    return {
      path,
      value: { kind: 'case', type: value.type, branches, otherwise: value },
      unchanged,
    };
  }

  #inside(
    { type }: Pick<Field, 'type'>,
    key: string,
    above: FieldPath = [],
  ): NonNullable<Patch['unchanged']> {
    return (type.kind === 'struct' ? type.fields : []).flatMap((field, index) => {
      const [path, own] = [[...above, field], `${key}.${index}`];
      return [
        ...(this.#keys.has(own) ? [{ path, when: this.#lacks(own) }] : []),
        ...this.#inside(field, own, path),
      ];
    });
  }

  /** Undefined unless the value is a column of the source, converted or not. */
  #keyOf(value: Expression | null): string | undefined {
    if (value?.kind === 'cast') return this.#keyOf(value.operand);
    if (value?.kind !== 'column') return undefined;
    const [side, ...path] = this.scope.qualified(value.path);
    if (side !== this.scope.s) return undefined;
    return path
      .map((field, depth) => childrenOf((path[depth - 1] ?? side).type).indexOf(field))
      .join('.');
  }

  #lacks(key: string): Expression {
    const operands = [columnAt([this.scope.s, ABSENT]), literal(STRING, '')];
    const operand: Expression = { kind: 'call', type: STRING, name: 'coalesce', operands };
    return { kind: 'like', type: BOOLEAN, operand, pattern: lackingPattern(key) };
  }
}
