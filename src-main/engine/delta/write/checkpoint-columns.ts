import { isJsonObject, jsonInteger, numberText, type Json } from '../../codecs/json';
import { sqlType } from '../../duckdb/sql';
import { parseDdl } from '../../expression/syntax/ddl';
import { namedField, type DataType, type Field } from '../../model/schema';
import { resultType } from '../../scan/result-types';
import type { Members } from '../log/checkpoint-source';

const TEXTS = 'map<string, string>';
const FILE = `path: string, partitionValues: ${TEXTS}, size: bigint, dataChange: boolean, stats: string,
  tags: ${TEXTS}, baseRowId: bigint, defaultRowCommitVersion: bigint,
  deletionVector: struct<storageType: string, pathOrInlineDv: string, offset: int, sizeInBytes: int, cardinality: bigint>`;
const ACTIONS = `
  txn struct<appId: string, version: bigint, lastUpdated: bigint>,
  add struct<${FILE}, modificationTime: bigint, clusteringProvider: string>,
  remove struct<${FILE}, deletionTimestamp: bigint, extendedFileMetadata: boolean>,
  metaData struct<id: string, name: string, description: string, format: struct<provider: string, options: ${TEXTS}>,
    schemaString: string, partitionColumns: array<string>, configuration: ${TEXTS}, createdTime: bigint>,
  protocol struct<minReaderVersion: int, minWriterVersion: int, readerFeatures: array<string>, writerFeatures: array<string>>,
  domainMetadata struct<domain: string, configuration: string, removed: boolean>`;
const V2_ACTIONS = `
  checkpointMetadata struct<version: bigint, tags: ${TEXTS}>,
  sidecar struct<path: string, sizeInBytes: bigint, modificationTime: bigint, tags: ${TEXTS}>`;

const TEXT: DataType = { kind: 'string' };

const membersOf = (type: DataType | undefined) => (type?.kind === 'struct' ? type.fields : []);

/** The type of a value that no schema describes. A struct's members are added as they are met. */
function typeOf(value: NonNullable<Json>): DataType {
  if (typeof value === 'boolean') return { kind: 'boolean' };
  if (numberText(value) !== undefined)
    return { kind: jsonInteger(value) === undefined ? 'double' : 'long' };
  if (!Array.isArray(value)) return isJsonObject(value) ? { kind: 'struct', fields: [] } : TEXT;
  const first = value.find((item) => item !== null);
  return {
    kind: 'list',
    element: namedField('element', first === undefined ? TEXT : typeOf(first)),
  };
}

/** Parquet has no struct without members. */
function writable(type: DataType): DataType {
  if (type.kind === 'list')
    return { ...type, element: { ...type.element, type: writable(type.element.type) } };
  if (type.kind !== 'struct') return type;
  if (type.fields.length === 0)
    return { kind: 'map', key: namedField('key', TEXT), value: namedField('value', TEXT) };
  return {
    ...type,
    fields: type.fields.map((field) => ({ ...field, type: writable(field.type) })),
  };
}

/** A checkpoint's columns: those of the protocol, and any other fields that its actions hold. */
export class CheckpointColumns {
  readonly #actions: Field[];
  readonly #older: DataType;
  /** The fields whose type comes from their values alone. */
  readonly #inferred = new Set<Field>();

  /** `older` are the columns of the checkpoint that the actions come from, whose types are kept. */
  constructor(isV2: boolean, older: Members = new Map()) {
    this.#actions = parseDdl(isV2 ? `${ACTIONS}, ${V2_ACTIONS}` : ACTIONS);
    const fields = [...older].map(([name, type]) => namedField(name, resultType(type)));
    this.#older = { kind: 'struct', fields };
  }

  /** Extends the columns to hold every field of an action such as `{ add: { path, … } }`. */
  admit(action: object): void {
    this.#admit(this.#actions, action, this.#older);
  }

  /** Sets the type of a member of one kind of action, or leaves the member out. */
  set(kind: string, name: string, type: DataType | undefined): void {
    const members = membersOf(this.#actions.find((action) => action.name === kind)?.type);
    const others = members.filter((field) => field.name !== name);
    members.splice(0, members.length, ...others, ...(type ? [namedField(name, type)] : []));
  }

  /** DuckDB's type of each column. */
  types(): [name: string, type: string][] {
    return this.#actions.map(({ name, type }) => [name, sqlType(writable(type))]);
  }

  #admit(fields: Field[], object: object, older: DataType | undefined): void {
    for (const [name, value] of Object.entries(object) as [string, Json | undefined][]) {
      if (value === null || value === undefined) continue;
      let field = fields.find((known) => known.name === name);
      if (field && field.type.kind !== 'struct' && !this.#inferred.has(field)) continue;
      const before = membersOf(older).find((known) => known.name === name)?.type;
      if (!field) {
        fields.push((field = namedField(name, before ?? typeOf(value))));
        if (!before) this.#inferred.add(field);
      }
      this.#fit(field, value, before, this.#inferred.has(field));
    }
  }

  #fit(field: Field, value: Json, older: DataType | undefined, mayWiden: boolean): void {
    const { type } = field;
    if (value === null) return;
    if (type.kind === 'struct' && isJsonObject(value)) this.#admit(type.fields, value, older);
    else if (type.kind === 'list' && Array.isArray(value))
      for (const item of value) this.#fit(type.element, item, undefined, mayWiden);
    else if (mayWiden && typeOf(value).kind !== type.kind) {
      const isNumeric = numberText(value) !== undefined && /^(long|double)$/.test(type.kind);
      // Values of several types are kept as their JSON.
      field.type = isNumeric ? { kind: 'double' } : TEXT;
    }
  }
}
