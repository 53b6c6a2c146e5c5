import { hasCode } from '../../../contract/errors';
import type { SchemaEdit } from '../../../contract/schema-edits';
import { identityRule, type Declaration } from '../../model/declaration';
import { allPaths, lastOf, namesOf } from '../../model/field-paths';
import type { DataType, Field } from '../../model/schema';
import { parseClause } from './clauses';
import { Cursor } from './cursor';
import { TypeReader } from './data-types';

const COLUMN_OPTIONS =
  'DEFAULT GENERATED COLLATE PRIMARY UNIQUE REFERENCES CONSTRAINT CHECK COMMENT NOT NULL'.split(
    ' ',
  );
const TABLE_OPTIONS = ['PARTITIONED', 'TBLPROPERTIES', 'USING', 'LOCATION', 'COMMENT'];
const LONGEST_QUOTE = 80;

/** Gathers what a script says of one table, and quotes what it cannot make sense of. */
export class TableReader {
  readonly #cursor: Cursor;
  readonly #lengths = new Map<DataType, string>();
  readonly #types: TypeReader;
  readonly #stated: Required<Omit<Declaration, 'length' | 'identifier' | 'protocol'>> = {
    schema: [],
    default: [],
    generated: [],
    identity: [],
    constraints: {},
    partitioning: [],
    properties: {},
    unread: [],
  };
  #name = '';

  constructor(private readonly source: string) {
    this.#cursor = new Cursor(source);
    this.#types = new TypeReader(this.#cursor, this.#lengths);
  }

  /** Reads a bare column list. It declares only columns, and constraints if it has any. */
  columnList(): Declaration {
    const cursor = this.#cursor;
    if (cursor.keyword() === '(') {
      this.createTable();
      return this.declaration();
    }
    cursor.list(() => this.#entry());
    cursor.take('end', 'a comma or the end');
    const { constraints = {}, ...rest } = this.declaration();
    return {
      ...rest,
      ...(Object.keys(constraints).length > 0 && { constraints }),
      partitioning: undefined,
      properties: undefined,
    };
  }

  createTable(): void {
    const cursor = this.#cursor;
    while (cursor.peek().kind !== 'end' && cursor.keyword() !== '(')
      this.#name = cursor.next().text;
    cursor.expect('(');
    cursor.list(() => this.#entry());
    cursor.expect(')');
    while (cursor.peek().kind !== 'end') {
      if (cursor.accept('PARTITIONED', 'BY', '(')) {
        cursor.list(() => this.#partitionField());
        cursor.expect(')');
      } else if (cursor.accept('TBLPROPERTIES')) {
        this.#clause(`SET TBLPROPERTIES (${this.#bracketed()})`);
      } else if (['USING', 'LOCATION', 'COMMENT'].some((option) => cursor.accept(option))) {
        cursor.next();
      } else this.passOver(this.#textUpTo(TABLE_OPTIONS));
    }
  }

  /** Throws if the statement is of another kind, or about another table. */
  alterTable(statement: string): void {
    const cursor = new Cursor(statement);
    for (const keyword of ['ALTER', 'TABLE']) cursor.expect(keyword);
    let name = cursor.identifier();
    while (cursor.accept('.')) name = cursor.identifier();
    if (name.toLowerCase() !== this.#name.toLowerCase()) throw cursor.unexpected(this.#name);
    this.#clause(statement.slice(cursor.position));
  }

  passOver(text: string): void {
    const line = text.trim().replaceAll(/\s+/g, ' ');
    const quote = line.length > LONGEST_QUOTE ? `${line.slice(0, LONGEST_QUOTE)}…` : line;
    this.#stated.unread.push(`This part of the script: ${quote}`);
  }

  declaration(): Declaration {
    const length = allPaths(this.#stated.schema).flatMap((path) => {
      const value = this.#lengths.get(lastOf(path).type);
      return value === undefined ? [] : [{ column: namesOf(path), value }];
    });
    return { ...this.#stated, length };
  }

  /** One token or more, up to one of the keywords outside brackets. */
  #textUpTo(keywords: string[]): string {
    const cursor = this.#cursor;
    const start = cursor.position;
    let depth = 0;
    do {
      depth += Number(cursor.keyword() === '(') - Number(cursor.keyword() === ')');
      cursor.next();
    } while (cursor.peek().kind !== 'end' && (depth > 0 || !keywords.includes(cursor.keyword())));
    return this.source.slice(start, cursor.position).trim();
  }

  #bracketed(): string {
    this.#cursor.expect('(');
    const text = this.#cursor.keyword() === ')' ? '' : this.#textUpTo([')']);
    this.#cursor.expect(')');
    return text;
  }

  #entry(): void {
    const cursor = this.#cursor;
    const isRule =
      cursor.keyword() === 'CONSTRAINT' ||
      cursor.keyword(1) === 'KEY' ||
      (['CHECK', 'UNIQUE'].includes(cursor.keyword()) && cursor.keyword(1) === '(');
    if (isRule) this.#constraint();
    else this.#column(this.#types.field());
  }

  #constraint(): void {
    const cursor = this.#cursor;
    const { constraints } = this.#stated;
    const name = cursor.accept('CONSTRAINT')
      ? cursor.identifier()
      : `check ${Object.keys(constraints).length + 1}`;
    if (!cursor.accept('CHECK')) {
      this.passOver(this.#textUpTo([',', ')']));
      return;
    }
    this.#apply({ op: 'add-constraint', name, condition: this.#bracketed() });
    cursor.accept('ENFORCED');
    if (!cursor.accept('RELY')) cursor.accept('NORELY');
  }

  #column(field: Field): void {
    const [cursor, stated] = [this.#cursor, this.#stated];
    const [column, ends] = [[field.name], [...COLUMN_OPTIONS, ',', ')']];
    stated.schema.push(field);
    while (COLUMN_OPTIONS.includes(cursor.keyword())) {
      if (cursor.accept('NOT', 'NULL')) field.nullable = false;
      else if (cursor.accept('COMMENT')) field.comment = cursor.take('string', 'a quoted comment');
      else if (cursor.accept('DEFAULT'))
        stated.default.push({ column, value: this.#textUpTo(ends) });
      else if (cursor.accept('GENERATED')) this.#generation(column);
      else if (['CONSTRAINT', 'CHECK'].includes(cursor.keyword())) this.#constraint();
      else if (!cursor.accept('NULL')) this.passOver(`${field.name} ${this.#textUpTo(ends)}`);
    }
  }

  #generation(column: string[]): void {
    const cursor = this.#cursor;
    const allowsExplicit = cursor.accept('BY', 'DEFAULT');
    if (!allowsExplicit) cursor.expect('ALWAYS');
    cursor.expect('AS');
    if (cursor.accept('IDENTITY')) {
      const options = cursor.keyword() === '(' ? this.#bracketed() : '';
      const step = /INCREMENT\s+BY\s+(-?\d+)/i.exec(options)?.[1] ?? '1';
      this.#stated.identity.push({ column, value: identityRule(allowsExplicit, step) });
    } else this.#stated.generated.push({ column, value: this.#bracketed() });
  }

  /** In Hive's form, a name with a type is a further column. */
  #partitionField(): void {
    const cursor = this.#cursor;
    if (cursor.peek(1).kind !== 'word') {
      this.#clause(`ADD PARTITION FIELD ${this.#textUpTo([',', ')'])}`);
      return;
    }
    const field = this.#types.field();
    this.#column(field);
    this.#apply({ op: 'add-partition', column: [field.name], transform: 'identity' });
  }

  #clause(text: string): void {
    try {
      if (parseClause(text).every((edit) => this.#apply(edit))) return;
    } catch (error) {
      if (!hasCode(error, 'invalid-expression')) throw error;
    }
    this.passOver(text);
  }

  /** Adds a constraint, property or partition field. Returns false for any other edit. */
  #apply(edit: SchemaEdit): boolean {
    const stated = this.#stated;
    if (edit.op === 'add-constraint')
      stated.constraints = { ...stated.constraints, [edit.name]: edit.condition };
    else if (edit.op === 'set-property')
      stated.properties = { ...stated.properties, [edit.key]: edit.value };
    else if (edit.op === 'add-partition') stated.partitioning.push(edit);
    else return false;
    return true;
  }
}
