import { DuckDBTypeId as Id, type DuckDBType } from '@duckdb/node-api';
import { namedField, type DataType } from '../model/schema';

const WHOLE_NUMBER: DataType = { kind: 'decimal', precision: 38, scale: 0 };
const ZONELESS: DataType = { kind: 'timestamp', zoned: false, unit: 'micros' };

const SIMPLE: Partial<Record<Id, DataType>> = {
  [Id.BOOLEAN]: { kind: 'boolean' },
  [Id.TINYINT]: { kind: 'byte' },
  [Id.UTINYINT]: { kind: 'short' },
  [Id.SMALLINT]: { kind: 'short' },
  [Id.USMALLINT]: { kind: 'int' },
  [Id.INTEGER]: { kind: 'int' },
  [Id.UINTEGER]: { kind: 'long' },
  [Id.BIGINT]: { kind: 'long' },
  [Id.UBIGINT]: WHOLE_NUMBER,
  [Id.HUGEINT]: WHOLE_NUMBER,
  [Id.UHUGEINT]: WHOLE_NUMBER,
  [Id.BIGNUM]: WHOLE_NUMBER,
  [Id.FLOAT]: { kind: 'float' },
  [Id.DOUBLE]: { kind: 'double' },
  [Id.VARCHAR]: { kind: 'string' },
  [Id.ENUM]: { kind: 'string' },
  [Id.BLOB]: { kind: 'binary' },
  [Id.UUID]: { kind: 'uuid' },
  [Id.DATE]: { kind: 'date' },
  [Id.TIME]: { kind: 'time' },
  [Id.TIMESTAMP]: ZONELESS,
  [Id.TIMESTAMP_S]: ZONELESS,
  [Id.TIMESTAMP_MS]: ZONELESS,
  [Id.TIMESTAMP_NS]: { kind: 'timestamp', zoned: false, unit: 'nanos' },
  [Id.TIMESTAMP_TZ]: { kind: 'timestamp', zoned: true, unit: 'micros' },
  [Id.TIMESTAMP_TZ_NS]: { kind: 'timestamp', zoned: true, unit: 'nanos' },
  [Id.VARIANT]: { kind: 'variant' },
  [Id.SQLNULL]: { kind: 'void' },
};

/** The model's type for something that a query returned. */
export function resultType(type: DuckDBType): DataType {
  switch (type.typeId) {
    case Id.DECIMAL:
      return { kind: 'decimal', precision: type.width, scale: type.scale };
    case Id.STRUCT:
      return {
        kind: 'struct',
        fields: type.entryTypes.map((entry, index) =>
          namedField(type.entryNames[index] ?? '', resultType(entry)),
        ),
      };
    case Id.LIST:
    case Id.ARRAY:
      return { kind: 'list', element: namedField('element', resultType(type.valueType)) };
    case Id.MAP:
      return {
        kind: 'map',
        key: namedField('key', resultType(type.keyType), false),
        value: namedField('value', resultType(type.valueType)),
      };
    default:
      return SIMPLE[type.typeId] ?? { kind: 'unsupported', name: type.toString().toLowerCase() };
  }
}
