import { quotedName, quotedText } from '../../../contract/spark-quoting';
import { mapFields } from '../../model/field-paths';
import { limitSql, namedField, typeName, type DataType, type Field } from '../../model/schema';
import { LIMITS } from '../../util/limits';
import { nearestNames } from '../../util/nearest-names';
import { invalid } from '../errors';
import { STRING, TIMESTAMP, TIMESTAMP_NTZ } from '../tree';
import { Cursor } from './cursor';
import { readType, typeNamed } from './type-names';

const FURTHER_TYPES = new Map<string, DataType>([
  ['UUID', { kind: 'uuid' }],
  ['VARIANT', { kind: 'variant' }],
  ['VOID', { kind: 'void' }],
  ['TIMESTAMPTZ', TIMESTAMP],
  ['TIMESTAMP_NS', { ...TIMESTAMP_NTZ, unit: 'nanos' }],
  ['TIMESTAMPTZ_NS', { ...TIMESTAMP, unit: 'nanos' }],
]);
const COMMON_NAMES =
  'string bigint int smallint tinyint double float decimal boolean date timestamp timestamp_ntz binary struct array map';

/** A string type whose collation is prefixed with its provider, as Delta records it. */
function collated(written: string): DataType {
  const name = /^(UTF8_|UNICODE)/i.test(written) ? written.toUpperCase() : written;
  if (name === 'UTF8_BINARY') return STRING;
  return { kind: 'string', collation: `${name.startsWith('UTF8_') ? 'spark' : 'icu'}.${name}` };
}

/** Reads column types and column definitions, nested ones included. */
export class TypeReader {
  #depth = 0;

  /** `lengths` collects the limits of `char(n)` and `varchar(n)`. Without it, both are refused. */
  constructor(
    private readonly cursor: Cursor,
    private readonly lengths?: Map<DataType, string>,
  ) {}

  type(): DataType {
    const { cursor } = this;
    if (this.#depth++ > LIMITS.typeDepth) {
      const message = `The type is nested more than ${LIMITS.typeDepth} deep.`;
      throw invalid(message, 'Flatten it, or keep the inner part as text.', cursor.position);
    }
    const type = this.#nested() ?? this.#unnested();
    this.#depth--;
    return type;
  }

  /** What follows a column's name: its type, NOT NULL and a comment. */
  definition(name: string): Field {
    const { cursor } = this;
    const field = namedField(name, this.type());
    for (;;) {
      if (cursor.accept('NOT', 'NULL')) field.nullable = false;
      else if (cursor.accept('COMMENT')) field.comment = this.text('a quoted comment');
      else return field;
    }
  }

  /** Neighbouring strings are one string. */
  text(description: string): string {
    let text = this.cursor.take('string', description);
    while (this.cursor.peek().kind === 'string') text += this.cursor.next().text;
    return text;
  }

  field(): Field {
    const name = this.cursor.identifier();
    this.cursor.accept(':');
    return this.definition(name);
  }

  #nested(): DataType | undefined {
    const { cursor } = this;
    const closed = (type: DataType) => {
      cursor.expect('>');
      return type;
    };
    if (cursor.accept('STRUCT', '<'))
      return closed({ kind: 'struct', fields: cursor.list(() => this.field()) });
    if (cursor.accept('ARRAY', '<') || cursor.accept('LIST', '<'))
      return closed({ kind: 'list', element: namedField('element', this.type()) });
    if (!cursor.accept('MAP', '<')) return undefined;
    const key = namedField('key', this.type(), false);
    cursor.expect(',');
    return closed({ kind: 'map', key, value: namedField('value', this.type()) });
  }

  #length(): number {
    const { cursor } = this;
    const { position } = cursor;
    const length = Number(cursor.take('number', 'a length'));
    cursor.expect(')');
    if (Number.isInteger(length) && length > 0 && length < 2 ** 31) return length;
    throw invalid('A length is a whole number from 1 up, below 2^31.', undefined, position);
  }

  #unnested(): DataType {
    const { cursor } = this;
    const [keyword, { position, text }] = [cursor.keyword(), cursor.peek()];
    if (cursor.accept('FIXED', '(')) return { kind: 'fixed', length: this.#length() };
    if (/^(VARCHAR|CHAR|CHARACTER)$/.test(keyword) && cursor.accept(keyword)) {
      if (!cursor.accept('('))
        throw cursor.unexpected(`a length, as in ${text}(20)`, 'Or use string.');
      const [type, length] = [{ ...STRING }, this.#length()];
      if (this.lengths?.set(type, limitSql({ length, isPadded: keyword !== 'VARCHAR' })))
        return type;
      const hint = 'Use string here, and set the length in the schema afterwards.';
      throw invalid(`${text}(n) cannot be used here.`, hint, position);
    }
    if (cursor.accept('TIMESTAMP', 'WITHOUT', 'TIME', 'ZONE')) return TIMESTAMP_NTZ;
    if (this.lengths && cursor.accept('STRING', 'COLLATE')) return collated(cursor.identifier());
    const further = FURTHER_TYPES.get(keyword);
    if (further && cursor.accept(keyword)) return further;
    if (typeNamed(keyword) ?? /^(DEC|DECIMAL|NUMERIC)$/.test(keyword)) return readType(cursor);
    const nearest = nearestNames(text, COMMON_NAMES.split(' ')).join(', ');
    throw cursor.unexpected(
      'a type',
      `The nearest are ${nearest}. Nest with struct<name: type>, array<type> and map<type, type>.`,
    );
  }
}

export function parseDataType(text: string): DataType {
  const cursor = new Cursor(text);
  const type = new TypeReader(cursor).type();
  cursor.take('end', 'the end of the type');
  return type;
}

/** A type in which `char(n)` and `varchar(n)` become strings with a `limit`, as a nameless field. */
export function readLimitedType(cursor: Cursor): Field {
  const [lengths, { position }] = [new Map<DataType, string>(), cursor];
  return mapFields(namedField('', new TypeReader(cursor, lengths).type()), (field) => {
    if (field.type.kind === 'string' && field.type.collation)
      throw invalid(
        'Lakewright does not set collations.',
        'Make this change with Spark.',
        position,
      );
    const [, varying, length] = /^(var)?char\((\d+)/.exec(lengths.get(field.type) ?? '') ?? [];
    return length ? { ...field, limit: { length: Number(length), isPadded: !varying } } : field;
  });
}

export function parseLimitedType(text: string): Field {
  const cursor = new Cursor(text);
  const field = readLimitedType(cursor);
  cursor.take('end', 'the end of the type');
  return field;
}

/** The inverse of `parseLimitedType`. */
export function fieldTypeSql({ type, limit }: Field): string {
  return limit ? limitSql(limit) : typeSql(type);
}

/** The type as text that `parseDataType` reads, and Spark too if it has the type. */
export function typeSql(type: DataType): string {
  switch (type.kind) {
    case 'struct': {
      const fields = type.fields.map(
        (field) =>
          `${quotedName(field.name)}: ${fieldTypeSql(field)}${field.nullable ? '' : ' NOT NULL'}${field.comment ? ` COMMENT ${quotedText(field.comment)}` : ''}`,
      );
      return `struct<${fields.join(', ')}>`;
    }
    case 'list':
      return `array<${fieldTypeSql(type.element)}>`;
    case 'map':
      return `map<${fieldTypeSql(type.key)}, ${fieldTypeSql(type.value)}>`;
    default:
      return typeName(type);
  }
}
