import { findByName, namedField, type FieldPath, type Schema } from '../../model/schema';
import { groupBy } from '../../util/collections';
import {
  assignedValue,
  readAssignments,
  readColumnPath,
  readValue,
  type Assignment,
} from '../assignment';
import { invalid, locatedAt } from '../errors';
import { asCondition } from '../predicates';
import { columnAt, type Expression } from '../tree';
import { Cursor } from './cursor';
import { ExpressionParser } from './parser';

export const MATCHES = ['MATCHED', 'NOT MATCHED', 'NOT MATCHED BY SOURCE'] as const;
export type Match = (typeof MATCHES)[number];

export interface MergeClause {
  match: Match;
  condition: Expression | undefined;
  /** Null to delete. */
  assignments: Assignment[] | null;
}

/** The names in a merge: `t.column`, `s.column`, and a bare name where it can mean only one. */
export class MergeScope {
  readonly t;
  readonly s;

  constructor(
    readonly target: Schema,
    readonly source: Schema,
    /** Columns that `*` leaves to the table, in an update. */
    private readonly fixed: Schema = [],
  ) {
    this.t = namedField('t', { kind: 'struct', fields: target });
    this.s = namedField('s', { kind: 'struct', fields: source });
  }

  names(match: Match): Schema {
    const sides = {
      MATCHED: [this.t, this.s],
      'NOT MATCHED': [this.s],
      'NOT MATCHED BY SOURCE': [this.t],
    }[match];
    const all = sides.flatMap((side) => (side === this.t ? this.target : this.source));
    const namesakes = groupBy([...sides, ...all], ({ name }) => name.toLowerCase());
    const unique = new Set(namesakes.filter(({ length }) => length === 1).flat());
    return [...sides, ...all.filter((field) => unique.has(field))];
  }

  /** The same column, starting from `t` or `s`. */
  qualified(path: FieldPath): FieldPath {
    const [first] = path;
    if (!first || first === this.t || first === this.s) return path;
    return [this.target.includes(first) ? this.t : this.s, ...path];
  }

  parseCondition(text: string): Expression {
    const cursor = new Cursor(text);
    const condition = this.#condition(cursor, 'MATCHED');
    cursor.take('end', 'an operator or the end', 'Join conditions with AND or OR.');
    return condition;
  }

  /** Each text holds one or more clauses. The first WHEN is optional. */
  parseClauses(texts: string[]): MergeClause[] {
    const clauses = texts.flatMap((text) => {
      const cursor = new Cursor(text);
      const found: MergeClause[] = [];
      cursor.accept('WHEN');
      do found.push(this.#clause(cursor));
      while (cursor.accept('WHEN'));
      cursor.take('end', 'WHEN or the end');
      return found;
    });
    for (const [index, { match }] of clauses.entries()) {
      if (clauses.slice(0, index).some((other) => other.match === match && !other.condition))
        throw invalid(
          `A WHEN ${match} clause follows one that has no condition, and would never apply.`,
          'Put the clause without a condition last.',
        );
    }
    return clauses;
  }

  #condition(cursor: Cursor, match: Match): Expression {
    const parser = new ExpressionParser(cursor, this.names(match));
    return locatedAt(cursor.position, () => asCondition(parser.expression()));
  }

  #match(cursor: Cursor): Match {
    if (cursor.accept('MATCHED')) return 'MATCHED';
    if (!cursor.accept('NOT', 'MATCHED')) throw cursor.unexpected('MATCHED or NOT MATCHED');
    if (cursor.accept('BY', 'SOURCE')) return 'NOT MATCHED BY SOURCE';
    cursor.accept('BY', 'TARGET');
    return 'NOT MATCHED';
  }

  #clause(cursor: Cursor): MergeClause {
    const match = this.#match(cursor);
    const condition = cursor.accept('AND') ? this.#condition(cursor, match) : undefined;
    cursor.expect('THEN');
    return { match, condition, assignments: this.#action(cursor, match) };
  }

  #action(cursor: Cursor, match: Match): Assignment[] | null {
    const names = this.names(match);
    const readPath = () => {
      if (cursor.keyword() === 'T' && cursor.keyword(1) === '.') cursor.accept('T', '.');
      return readColumnPath(cursor, this.target);
    };
    if (match === 'NOT MATCHED') {
      cursor.expect('INSERT');
      if (cursor.accept('*')) return this.#sameNames(this.target);
      cursor.expect('(');
      const paths = cursor.list(readPath);
      for (const keyword of [')', 'VALUES']) cursor.expect(keyword);
      const values = paths.map((path, index) => {
        cursor.expect(index === 0 ? '(' : ',');
        return readValue(cursor, path, names);
      });
      cursor.expect(')');
      return values;
    }
    if (cursor.accept('DELETE')) return null;
    if (!cursor.accept('UPDATE', 'SET')) throw cursor.unexpected('UPDATE SET or DELETE');
    if (match === 'MATCHED' && cursor.accept('*'))
      return this.#sameNames(this.target.filter((field) => !this.fixed.includes(field)));
    return readAssignments(cursor, readPath, names);
  }

  #sameNames(fields: Schema): Assignment[] {
    const twins = new Map(
      this.source.toReversed().map((twin) => [findByName(this.target, twin.name), twin]),
    );
    const assignments = fields.flatMap((field) => {
      const twin = twins.get(field);
      return twin ? [{ path: [field], value: assignedValue(columnAt([this.s, twin]), field) }] : [];
    });
    if (assignments.length > 0) return assignments;
    throw invalid(
      'The source has none of the columns of the table, so * sets nothing.',
      'Name the columns and their values.',
    );
  }
}
