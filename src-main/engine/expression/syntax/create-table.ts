import { tryOr } from '../../../contract/errors';
import type { EditOf, SchemaEdit } from '../../../contract/schema-edits';
import { identityRule, type Declaration } from '../../model/declaration';
import { allPaths, lastOf, namesOf } from '../../model/field-paths';
import type { DataType, Field } from '../../model/schema';
import { invalid } from '../errors';
import { parseClause } from './clauses';
import { Cursor } from './cursor';
import { TypeReader } from './data-types';

const COLUMN_OPTIONS =
  'DEFAULT GENERATED COLLATE PRIMARY UNIQUE REFERENCES CONSTRAINT CHECK COMMENT NOT NULL'.split(
    ' ',
  );
const TABLE_OPTIONS = [
  'PARTITIONED',
  'TBLPROPERTIES',
  'USING',
  'LOCATION',
  'COMMENT',
  'CLUSTER',
  'CREATE',
];
const LONGEST_QUOTE = 80;
/** What SHOW CREATE TABLE prints for a property whose name suggests a secret. */
const REDACTED = /^\*+\(redacted\)$/;

/** What a script states of a table and no comparison looks at. An absent part is unknown. */
export interface TableOptions {
  comment?: string;
  clustering?: string[][];
  order?: EditOf<'order'>;
}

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
  #identifiers: string[][] | undefined;
  readonly options: TableOptions = { clustering: [] };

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

  /** Gives the table's name. */
  createTable(): string[] {
    const cursor = this.#cursor;
    const name = this.#name();
    cursor.expect('(');
    cursor.list(() => this.#entry());
    cursor.expect(')');
    while (cursor.peek().kind !== 'end') {
      if (cursor.keyword() === 'CREATE')
        throw cursor.unexpected('a semicolon', 'End each statement with one.');
      if (cursor.accept('PARTITIONED', 'BY', '(')) {
        cursor.list(() => this.#partitionField());
        cursor.expect(')');
      } else if (cursor.accept('TBLPROPERTIES')) {
        this.#clause(`SET TBLPROPERTIES (${this.#bracketed()})`);
      } else if (cursor.keyword() === 'CLUSTER') {
        delete this.options.clustering;
        this.#clause(this.#textUpTo(TABLE_OPTIONS));
      } else if (cursor.accept('COMMENT')) {
        this.options.comment = cursor.take('string', 'a quoted comment');
      } else if (cursor.accept('USING') || cursor.accept('LOCATION')) {
        cursor.next();
      } else this.passOver(this.#textUpTo(TABLE_OPTIONS));
    }
    return name;
  }

  /** Takes in a clause or a later statement, or else passes over its text. */
  alter(text: string, read: () => SchemaEdit[]): void {
    const edits = tryOr(read, null, 'invalid-expression', 'unsupported');
    if (!edits?.every((edit) => this.#apply(edit))) this.passOver(text);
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
    const identifier = this.#identifiers?.map((column) => ({ column, value: 'on' }));
    return { ...this.#stated, length, ...(identifier && { identifier }) };
  }

  /** A bare list in brackets has none. */
  #name(): string[] {
    const cursor = this.#cursor;
    if (cursor.keyword() === '(') return [];
    while (!cursor.accept('TABLE') && cursor.peek().kind !== 'end') cursor.next();
    cursor.accept('IF', 'NOT', 'EXISTS');
    const name = [cursor.next().text];
    for (;;) {
      if (cursor.accept('.')) name.push(cursor.next().text);
      else if (cursor.accept('-')) name.push(`${name.pop() ?? ''}-${cursor.next().text}`);
      else if (cursor.keyword() === '(') return name;
      else {
        const hint = 'List them in brackets after its name, as SHOW CREATE TABLE does.';
        throw invalid(`The columns of ${name.join('.')} are not stated.`, hint, cursor.position);
      }
    }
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
    this.alter(text, () => parseClause(text));
  }

  /** SHOW CREATE TABLE gives Iceberg's sort order and identifier fields as properties. */
  #property(key: string, value: string): void {
    const stated = this.#stated;
    if (REDACTED.test(value)) stated.unread.push(`The property ${key}, whose value is redacted.`);
    else if (key === 'sort-order') this.#clause(`WRITE LOCALLY ORDERED BY ${value}`);
    else if (key === 'identifier-fields')
      this.#clause(`SET IDENTIFIER FIELDS ${value.replace(/^\[|\]$/g, '')}`);
    else if (key === 'comment') this.options.comment = value;
    else stated.properties = { ...stated.properties, [key]: value };
  }

  /** Returns false for an edit that does more than add to the table's definition. */
  #apply(edit: SchemaEdit): boolean {
    const stated = this.#stated;
    if (edit.op === 'add-constraint')
      stated.constraints = { ...stated.constraints, [edit.name]: edit.condition };
    else if (edit.op === 'set-property') this.#property(edit.key, edit.value);
    else if (edit.op === 'add-partition') stated.partitioning.push(edit);
    else if (edit.op === 'cluster') this.options.clustering = edit.columns;
    else if (edit.op === 'order') this.options.order = edit;
    else if (edit.op === 'set-identifiers') this.#identifiers = edit.columns;
    else return false;
    return true;
  }
}
