import { tryOr } from '../../../contract/errors';
import { invalid } from '../errors';
import { Cursor } from './cursor';
import { tokenize } from './tokens';

const TRANSFORMS = /^(identity|year|month|day|hour|bucket|truncate)s?$/;
const TRANSFORM_ALIASES: Record<string, string> = { date: 'day', date_hour: 'hour' };

/** The text of one token, without the comments that follow it. */
function withoutComments(text: string): string {
  const starts = [...text.matchAll(/--|\/\*/g)].map(({ index }) => text.slice(0, index));
  const isWhole = (start: string) =>
    tryOr(() => tokenize(start), [], 'invalid-expression').length > 0;
  return (starts.find(isWhole) ?? text).trimEnd();
}

/** A cursor that reads the parts which several clauses of ALTER TABLE share. */
export class ClauseCursor extends Cursor {
  constructor(private readonly source: string) {
    super(source);
  }

  /** A comma-separated list, with or without brackets. */
  items<T>(read: () => T): T[] {
    const isBracketed = this.accept('(');
    const items = this.list(read);
    if (isBracketed) this.expect(')');
    return items;
  }

  name(): string {
    const { position } = this;
    const name = this.identifier();
    if (name === '') throw invalid('A name cannot be empty.', undefined, position);
    return name;
  }

  path(): string[] {
    const path = [this.name()];
    while (this.accept('.')) path.push(this.name());
    return path;
  }

  /** A name that may be written as a string, such as a property's key. */
  key(): string {
    const { kind, text } = this.peek();
    return kind === 'string' && text !== '' ? this.next().text : this.path().join('.');
  }

  ifExists(): { ifExists?: true } {
    return this.accept('IF', 'EXISTS') ? { ifExists: true } : {};
  }

  alias(): string | undefined {
    return this.accept('AS') ? this.name() : undefined;
  }

  /**
   * An expression, up to one of `ends` outside brackets. It stays text, since it can be typed only
   * against a schema.
   */
  expression(description: string, ends: string[]): string {
    const start = this.position;
    let [depth, last] = [0, -1];
    while (this.peek().kind !== 'end' && (depth > 0 || !ends.includes(this.keyword()))) {
      depth += Number(this.keyword() === '(') - Number(this.keyword() === ')');
      last = this.next().position;
    }
    if (depth > 0) throw this.unexpected(')');
    if (last < 0) throw this.unexpected(description);
    return this.source.slice(start, last) + withoutComments(this.source.slice(last, this.position));
  }

  /** A column, or a transform of one: `day(ts)`, `bucket(16, id)`. */
  transformed(): { column: string[]; transform: string } {
    if (this.keyword(1) !== '(') return { column: this.path(), transform: 'identity' };
    const written = this.keyword().toLowerCase();
    const kind = TRANSFORMS.exec(TRANSFORM_ALIASES[written] ?? written)?.[1];
    if (!kind) throw this.unexpected('year, month, day, hour, bucket or truncate');
    this.accept(written.toUpperCase(), '(');
    const takesWidth = kind === 'bucket' || kind === 'truncate';
    let width = takesWidth && this.peek().kind === 'number' ? this.next().text : undefined;
    if (width !== undefined) this.expect(',');
    const column = this.path();
    if (takesWidth && width === undefined) {
      this.expect(',');
      width = this.take('number', 'a width');
    }
    this.expect(')');
    return { column, transform: width === undefined ? kind : `${kind}[${Number(width)}]` };
  }
}
