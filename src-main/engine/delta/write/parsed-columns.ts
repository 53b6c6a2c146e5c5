import {
  isJsonObject,
  jsonNumber,
  member,
  stringifyJson,
  type Json,
  type JsonObject,
} from '../../codecs/json';
import { lastOf } from '../../model/field-paths';
import { formatScalar } from '../../model/scalars';
import {
  isPrimitive,
  namedField,
  type DataType,
  type Field,
  type FieldPath,
  type PrimitiveType,
  type Scalar,
} from '../../model/schema';
import type { DeltaFile } from '../data-file';
import type { DeltaDefinition } from '../definition';
import { partitionValue } from '../partition-values';
import { parseStatistics, recordedStatistics } from '../statistics';

/** Converts statistics and partition values to and from a checkpoint's typed columns, exactly. */

const BOUNDS = ['minValues', 'maxValues'];
const SECTIONS = [...BOUNDS, 'nullCount'];
const HAS_ZONE = /(?:Z|:\d\d(?:\.\d+)?[+-]\d\d(?::?\d\d)*)$/i;

type Convert = (path: FieldPath, value: NonNullable<Json>) => Json | undefined;

/** One section of the statistics, with each column's value converted. Undefined if none is left. */
function mapSection(
  fields: Field[],
  section: Json | undefined,
  convert: Convert,
  parents: FieldPath = [],
): Json | undefined {
  const entries = fields.flatMap((field) => {
    const { type, identity } = field;
    const value = member(section, identity) ?? null;
    if (value === null) return [];
    const path = [...parents, field];
    const result =
      type.kind === 'struct' ? mapSection(type.fields, value, convert, path) : convert(path, value);
    return result === undefined ? [] : [[identity, result] as const];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function mapStatistics(
  file: DeltaFile,
  spell: (type: PrimitiveType, value: Scalar) => Json | undefined,
  onValue: (section: string, field: Field) => void = () => undefined,
): JsonObject | undefined {
  const statistics = parseStatistics(file.add);
  if (!isJsonObject(statistics)) return undefined;
  const bound = (section: string, path: FieldPath) => {
    const { type } = lastOf(path);
    if (!isPrimitive(type)) return undefined;
    const scalar = recordedStatistics(statistics, path)[section === 'minValues' ? 'min' : 'max'];
    return scalar === undefined ? undefined : spell(type, scalar);
  };
  const entries = Object.entries(statistics).map(([name, section]) => {
    if (!SECTIONS.includes(name)) return [name, section ?? undefined] as const;
    const converted = mapSection(file.definition.schema, section, (path, value) => {
      const count = typeof value === 'number' ? value : undefined;
      const result = BOUNDS.includes(name) ? bound(name, path) : count;
      if (result !== undefined) onValue(name, lastOf(path));
      return result;
    });
    return [name, converted] as const;
  });
  return Object.fromEntries(entries);
}

function asJson(type: PrimitiveType, value: Scalar): Json {
  if (typeof value === 'string' || typeof value === 'boolean') return value;
  const text = formatScalar(type, value);
  if (type.kind === 'timestamp') return text.replace(/:\d\d(?=Z?$)/, '$&.000');
  return type.kind === 'date' || !/\d/.test(text) ? text : jsonNumber(text);
}

/** Statistics from `stats_parsed` need the table's types to become JSON that engines can read. */
export function statisticsJson(file: DeltaFile): string | null | undefined {
  if (!file.add.statsFromStruct) return file.add.stats;
  const statistics = mapStatistics(file, asJson);
  return statistics && stringifyJson(statistics);
}

/** Text that DuckDB casts to exactly this value. It would read a JSON number as a double. */
function castable(type: PrimitiveType, value: Scalar): string | undefined {
  if (typeof value === 'string') return value.isWellFormed() ? value : undefined;
  if (value instanceof Uint8Array)
    return Buffer.from(value).toString('hex').replace(/../g, '\\x$&');
  return formatScalar(type, value).replace(/^\+/, '');
}

function structOf(fields: Field[]): DataType | undefined {
  return fields.length > 0 ? { kind: 'struct', fields } : undefined;
}

/** Gives each file's `stats_parsed` and `partitionValues_parsed`, and then their types. */
export class ParsedColumns {
  readonly #recorded = new Map(SECTIONS.map((section) => [section, new Set<Field>()]));
  #hasExactPartitions = true;

  constructor(private readonly definition: DeltaDefinition) {}

  of(file: DeltaFile): JsonObject {
    return {
      stats_parsed: mapStatistics(file, castable, (section, field) =>
        this.#recorded.get(section)?.add(field),
      ),
      partitionValues_parsed: this.#partition(file),
    };
  }

  get statisticsType(): DataType {
    const typed = (section: string, fields: Field[]): DataType | undefined =>
      structOf(
        fields.flatMap((field) => {
          const leaf: DataType = BOUNDS.includes(section) ? field.type : { kind: 'long' };
          const type =
            field.type.kind === 'struct'
              ? typed(section, field.type.fields)
              : this.#recorded.get(section)?.has(field) && leaf;
          return type ? [namedField(field.identity, type)] : [];
        }),
      );
    const sections = SECTIONS.flatMap((section) => {
      const type = typed(section, this.definition.schema);
      return type ? [namedField(section, type)] : [];
    });
    const tight = namedField('tightBounds', { kind: 'boolean' });
    const fields = [namedField('numRecords', { kind: 'long' }), ...sections, tight];
    return { kind: 'struct', fields };
  }

  /** Undefined where a time has no zone: readers then use the text, each in its own zone. */
  get partitionType(): DataType | undefined {
    const { partitionFields } = this.definition;
    return this.#hasExactPartitions
      ? structOf(partitionFields.map(({ identity, type }) => namedField(identity, type)))
      : undefined;
  }

  #partition({ add }: DeltaFile): JsonObject {
    const entries = this.definition.partitionFields.map((field) => {
      const { type, identity } = field;
      const value = partitionValue(add, field);
      if (value === null || !isPrimitive(type)) return [identity, null] as const;
      const isInstant = type.kind === 'timestamp' && type.zoned;
      if (isInstant && !HAS_ZONE.test(add.partitionValues?.[identity] ?? ''))
        this.#hasExactPartitions = false;
      return [identity, castable(type, value)] as const;
    });
    return Object.fromEntries(entries);
  }
}
