import { isJsonObject, member, parseJson, type Json, type JsonObject } from '../../codecs/json';
import { childrenOf, typeName, type DataType, type Field, type Schema } from '../../model/schema';
import type { DeltaDefinition } from '../definition';
import {
  COLLATIONS,
  collationsOf,
  collectionJson,
  COLUMN_ID,
  PHYSICAL_NAME,
  serialiseType,
} from '../schema';

const TYPE_CHANGES = 'delta.typeChanges';
/** Rules that a restored column loses, since rows written after the drop were not checked. */
const LAPSED = /^(delta\.(generationExpression|identity\.|invariants)|(CURRENT|EXISTS)_DEFAULT)/;

/** A type as the log has it, and as the model read it. */
interface Known {
  json: Json | undefined;
  type: DataType;
  isCurrent: boolean;
}

const objectOf = (json: Json | undefined): JsonObject => (isJsonObject(json) ? json : {});
const listOf = (json: Json | undefined): Json[] => (Array.isArray(json) ? json : []);
const unwrapped = (json: Json | undefined) =>
  member(json, 'type') === 'udt' ? member(json, 'sqlType') : json;

/**
 * Writes a schema over its original JSON, to keep what the model does not hold: column metadata,
 * lengths, user-defined types. Each type is looked up in the newest schema that has it.
 */
export class SchemaWriter {
  /** `restored` holds field identities. `changeExtras` is added to each type change's record. */
  constructor(
    private readonly restored: Set<string>,
    private readonly changeExtras: JsonObject,
    private readonly keepsTypeChanges: boolean,
  ) {}

  /** `definitions` are the current one, then earlier ones, newest first. */
  write(schema: Schema, definitions: DeltaDefinition[]): Json {
    const known = definitions.map(({ metadata, schema: fields }, index): Known => ({
      json: parseJson(metadata.schemaString ?? 'null'),
      type: { kind: 'struct', fields },
      isCurrent: index === 0,
    }));
    return this.#type({ kind: 'struct', fields: schema }, known, [], []);
  }

  #field(field: Field, structs: Known[]): Json {
    const found = structs.flatMap(({ json, type, isCurrent }) => {
      const place = childrenOf(type).findIndex(({ identity }) => identity === field.identity);
      const [old, raw] = [
        childrenOf(type)[place],
        listOf(member(unwrapped(json), 'fields'))[place],
      ];
      return old ? [{ old, raw, json: member(raw, 'type'), type: old.type, isCurrent }] : [];
    });
    // Without column mapping, a new column can have the identity of one that is long gone.
    const versions = found.filter(
      ({ isCurrent }) => isCurrent || this.restored.has(field.identity),
    );
    const [latest] = versions;
    const inherited = Object.entries(objectOf(member(latest?.raw, 'metadata'))).filter(
      ([key]) =>
        latest?.isCurrent === true ||
        !(LAPSED.test(key) || (key === TYPE_CHANGES && !this.keepsTypeChanges)),
    );
    const metadata: JsonObject = { ...Object.fromEntries(inherited), comment: field.comment };
    const changes: Json[] = [];
    const type = this.#type(field.type, versions, changes, []);
    if (changes.length > 0)
      metadata[TYPE_CHANGES] = [...listOf(metadata[TYPE_CHANGES]), ...changes];
    if (field.id !== undefined || !latest?.isCurrent) {
      metadata[COLUMN_ID] = field.id;
      metadata[PHYSICAL_NAME] = field.id === undefined ? undefined : field.identity;
    }
    metadata[COLLATIONS] = collationsOf(field);
    return { ...objectOf(latest?.raw), name: field.name, type, nullable: field.nullable, metadata };
  }

  #type(type: DataType, candidates: Known[], changes: Json[], fieldPath: string[]): Json {
    const [latest] = candidates;
    const alike = candidates.filter((candidate) => candidate.type.kind === type.kind);
    const part = (child: Field, key: string) => {
      const inner = alike.flatMap(({ json, type: old, isCurrent }) => {
        const match = childrenOf(old).find(({ name }) => name === child.name);
        return match ? [{ json: member(unwrapped(json), key), type: match.type, isCurrent }] : [];
      });
      return this.#type(child.type, inner, changes, [...fieldPath, child.name]);
    };
    const written = (): Json => {
      switch (type.kind) {
        case 'struct':
          return { type: 'struct', fields: type.fields.map((field) => this.#field(field, alike)) };
        case 'list':
        case 'map':
          return collectionJson(type, part);
        default:
          return this.#unnested(type, latest, changes, fieldPath);
      }
    };
    const isUserDefined = member(latest?.json, 'type') === 'udt';
    return isUserDefined ? { ...objectOf(latest?.json), sqlType: written() } : written();
  }

  #unnested(type: DataType, old: Known | undefined, changes: Json[], fieldPath: string[]): Json {
    if (old && typeName(old.type) === typeName(type)) return unwrapped(old.json) ?? null;
    const toType = serialiseType(type);
    if (old && old.type.kind !== 'void') {
      changes.push({
        ...this.changeExtras,
        fromType: serialiseType(old.type),
        toType,
        fieldPath: fieldPath.join('.') || undefined,
      });
    }
    return toType;
  }
}
