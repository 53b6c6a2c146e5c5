import type { SchemaEdit } from '../../../contract/schema-edits';
import { invalid } from '../errors';
import { Cursor } from './cursor';
import { TypeReader, typeSql } from './data-types';

const CLAUSES =
  'A clause is ADD, DROP, RENAME, ALTER or RESTORE COLUMN, SET or UNSET TBLPROPERTIES, ADD or DROP CONSTRAINT, or ADD, DROP or REPLACE PARTITION FIELD.';
const TRANSFORMS = /^(identity|year|month|day|hour|bucket|truncate)s?$/;
const TRANSFORM_ALIASES: Record<string, string> = { date: 'day', date_hour: 'hour' };

/** Reads one of Spark's ALTER TABLE clauses, which may make several edits. */
class ClauseReader {
  readonly #cursor: Cursor;
  readonly #types: TypeReader;

  constructor(private readonly source: string) {
    this.#cursor = new Cursor(source);
    this.#types = new TypeReader(this.#cursor);
  }

  read(): SchemaEdit[] {
    const edits = this.#clause();
    this.#cursor.take('end', 'the end of the clause', 'Give each clause as its own argument.');
    return edits;
  }

  #clause(): SchemaEdit[] {
    const cursor = this.#cursor;
    const onColumns = (verb: string) =>
      cursor.accept(verb, 'COLUMN') || cursor.accept(verb, 'COLUMNS');
    if (onColumns('ADD')) return this.#list(() => this.#addition());
    if (onColumns('DROP')) {
      const ifExists = this.#ifExists();
      return this.#list(() => ({
        op: 'drop',
        column: this.#path(),
        ...ifExists,
        ...(cursor.accept('IF', 'EMPTY') && { ifEmpty: true }),
      }));
    }
    if (onColumns('RESTORE')) {
      const [column, id, as] = [this.#path(), this.#id(), this.#alias()];
      return [{ op: 'restore', column, ...(id && { id }), ...(as !== undefined && { as }) }];
    }
    if (cursor.accept('RENAME', 'COLUMN')) {
      const column = this.#path();
      cursor.expect('TO');
      return [{ op: 'rename', column, to: this.#name() }];
    }
    if (cursor.keyword(1) !== 'TABLE' && (cursor.accept('ALTER') || cursor.accept('CHANGE'))) {
      cursor.accept('COLUMN');
      return cursor.list(() => this.#alteration()).flat();
    }
    if (cursor.accept('SET', 'TBLPROPERTIES')) return this.#list(() => this.#property());
    if (cursor.accept('UNSET', 'TBLPROPERTIES')) {
      const ifExists = this.#ifExists();
      return this.#list(() => ({ op: 'unset-property', key: this.#key(), ...ifExists }));
    }
    if (cursor.accept('ADD', 'CONSTRAINT')) return [this.#constraint()];
    if (cursor.accept('DROP', 'CONSTRAINT'))
      return [{ op: 'drop-constraint', ...this.#ifExists(), name: this.#name() }];
    if (cursor.accept('ADD', 'PARTITION', 'FIELD')) return [this.#newPartitionField()];
    const isReplace = cursor.accept('REPLACE', 'PARTITION', 'FIELD');
    if (!isReplace && !cursor.accept('DROP', 'PARTITION', 'FIELD'))
      throw cursor.unexpected('a clause, without ALTER TABLE and its name', CLAUSES);
    const drop: SchemaEdit = { op: 'drop-partition', ...this.#partitionField() };
    if (!isReplace) return [drop];
    cursor.expect('WITH');
    return [drop, this.#newPartitionField()];
  }

  /** Reads a comma-separated list, with or without brackets. */
  #list(read: () => SchemaEdit): SchemaEdit[] {
    const isBracketed = this.#cursor.accept('(');
    const edits = this.#cursor.list(read);
    if (isBracketed) this.#cursor.expect(')');
    return edits;
  }

  #name(): string {
    const { position } = this.#cursor;
    const name = this.#cursor.identifier();
    if (name === '') throw invalid('A name cannot be empty.', undefined, position);
    return name;
  }

  #path(): string[] {
    const path = [this.#name()];
    while (this.#cursor.accept('.')) path.push(this.#name());
    return path;
  }

  #ifExists(): { ifExists?: true } {
    return this.#cursor.accept('IF', 'EXISTS') ? { ifExists: true } : {};
  }

  #id(): string | undefined {
    const cursor = this.#cursor;
    if (!cursor.accept('ID')) return undefined;
    return cursor.take(cursor.peek().kind === 'string' ? 'string' : 'number', "the column's id");
  }

  #alias(): string | undefined {
    return this.#cursor.accept('AS') ? this.#name() : undefined;
  }

  #position(): string | null | undefined {
    if (this.#cursor.accept('FIRST')) return null;
    return this.#cursor.accept('AFTER') ? this.#name() : undefined;
  }

  #addition(): SchemaEdit {
    const column = this.#path();
    const { type, nullable, comment } = this.#types.definition('');
    const after = this.#position();
    return {
      op: 'add',
      column,
      type: typeSql(type),
      ...(!nullable && { nullable }),
      ...(comment !== undefined && { comment }),
      ...(after !== undefined && { after }),
    };
  }

  #alteration(): SchemaEdit[] {
    const cursor = this.#cursor;
    const column = this.#path();
    const action = (): SchemaEdit | undefined => {
      if (cursor.accept('TYPE')) return { op: 'retype', column, type: typeSql(this.#types.type()) };
      if (cursor.accept('SET', 'NOT', 'NULL'))
        return { op: 'nullability', column, nullable: false };
      if (cursor.accept('DROP', 'NOT', 'NULL'))
        return { op: 'nullability', column, nullable: true };
      if (cursor.accept('COMMENT'))
        return { op: 'comment', column, comment: cursor.take('string', 'a quoted comment') };
      const after = this.#position();
      return after === undefined ? undefined : { op: 'move', column, after };
    };
    const edits: SchemaEdit[] = [];
    for (let edit = action(); edit; edit = action()) edits.push(edit);
    if (edits.length > 0) return edits;
    throw cursor.unexpected('TYPE, COMMENT, SET NOT NULL, DROP NOT NULL, FIRST or AFTER');
  }

  #key(): string {
    const { kind, text } = this.#cursor.peek();
    return kind === 'string' && text !== '' ? this.#cursor.next().text : this.#path().join('.');
  }

  #property(): SchemaEdit {
    const cursor = this.#cursor;
    const key = this.#key();
    cursor.accept('=');
    if (['TRUE', 'FALSE'].includes(cursor.keyword()))
      return { op: 'set-property', key, value: cursor.next().text.toLowerCase() };
    const kind = cursor.peek().kind === 'number' ? 'number' : 'string';
    return { op: 'set-property', key, value: cursor.take(kind, 'a quoted value') };
  }

  /** The condition stays text: it can be typed only against a schema. */
  #constraint(): SchemaEdit {
    const cursor = this.#cursor;
    const name = this.#name();
    cursor.expect('CHECK');
    cursor.expect('(');
    const start = cursor.position;
    for (let depth = 0; depth > 0 || cursor.keyword() !== ')'; cursor.next()) {
      if (cursor.peek().kind === 'end') throw cursor.unexpected(')');
      depth += Number(cursor.keyword() === '(') - Number(cursor.keyword() === ')');
    }
    const condition = this.source.slice(start, cursor.next().position).trim();
    return { op: 'add-constraint', name, condition };
  }

  #partitionField(): { column: string[]; transform: string } {
    const cursor = this.#cursor;
    if (cursor.keyword(1) !== '(') return { column: this.#path(), transform: 'identity' };
    const written = cursor.keyword().toLowerCase();
    const kind = TRANSFORMS.exec(TRANSFORM_ALIASES[written] ?? written)?.[1];
    if (!kind) throw cursor.unexpected('year, month, day, hour, bucket or truncate');
    cursor.accept(written.toUpperCase(), '(');
    const takesWidth = kind === 'bucket' || kind === 'truncate';
    let width = takesWidth && cursor.peek().kind === 'number' ? cursor.next().text : undefined;
    if (width !== undefined) cursor.expect(',');
    const column = this.#path();
    if (takesWidth && width === undefined) {
      cursor.expect(',');
      width = cursor.take('number', 'a width');
    }
    cursor.expect(')');
    return { column, transform: width === undefined ? kind : `${kind}[${Number(width)}]` };
  }

  #newPartitionField(): SchemaEdit {
    const [field, name] = [this.#partitionField(), this.#alias()];
    return { op: 'add-partition', ...field, ...(name !== undefined && { name }) };
  }
}

export function parseClause(text: string): SchemaEdit[] {
  return new ClauseReader(text.replace(/;\s*$/, '')).read();
}
