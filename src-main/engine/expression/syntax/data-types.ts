import { quotedName, quotedText } from '../../../contract/spark-quoting';
import { namedField, typeName, type DataType, type Field } from '../../model/schema';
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
const RESPELT: Partial<Record<DataType['kind'], string>> = {
  byte: 'tinyint',
  short: 'smallint',
  long: 'bigint',
};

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
      else if (cursor.accept('COMMENT')) field.comment = cursor.take('string', 'a quoted comment');
      else return field;
    }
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
    if (Number.isSafeInteger(length) && length > 0) return length;
    throw invalid('A length is a whole number from 1 up.', undefined, position);
  }

  #unnested(): DataType {
    const { cursor } = this;
    const [keyword, { position, text }] = [cursor.keyword(), cursor.peek()];
    if (cursor.accept('FIXED', '(')) return { kind: 'fixed', length: this.#length() };
    if (cursor.accept('VARCHAR', '(') || cursor.accept('CHAR', '(')) {
      const [type, length] = [{ ...STRING }, this.#length()];
      if (this.lengths?.set(type, `${keyword.toLowerCase()}(${length})`)) return type;
      const hint = 'Use string, with a CHECK constraint on its length if need be.';
      throw invalid(`Lakewright does not make ${text}(n) columns.`, hint, position);
    }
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

/** The type as text that `parseDataType` reads, and Spark too if it has the type. */
export function typeSql(type: DataType): string {
  switch (type.kind) {
    case 'struct': {
      const fields = type.fields.map(
        ({ name, type: inner, nullable, comment }) =>
          `${quotedName(name)}: ${typeSql(inner)}${nullable ? '' : ' NOT NULL'}${comment ? ` COMMENT ${quotedText(comment)}` : ''}`,
      );
      return `struct<${fields.join(', ')}>`;
    }
    case 'list':
      return `array<${typeSql(type.element.type)}>`;
    case 'map':
      return `map<${typeSql(type.key.type)}, ${typeSql(type.value.type)}>`;
    case 'timestamp':
      if (type.unit === 'micros') return typeName(type);
      return type.zoned ? 'timestamptz_ns' : 'timestamp_ns';
    default:
      return RESPELT[type.kind] ?? typeName(type);
  }
}
