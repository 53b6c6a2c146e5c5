import { isJsonObject, member, parseJson, type Json, type JsonObject } from '../../codecs/json';
import { childrenOf, typeName, type DataType, type Field, type Schema } from '../../model/schema';
import type { DeltaDefinition } from '../definition';
import { TYPE_CHANGES } from '../property-names';
import {
  COLLATIONS,
  collationsOf,
  collectionJson,
  COLUMN_ID,
  PHYSICAL_NAME,
  serialiseType,
} from '../schema';
import { CURRENT_DEFAULT, LIMITED_TYPE, limitedType, schemaWithRules } from './column-rules';

/** Rules that a restored column loses, since rows written after the drop were not checked. */
const LAPSED = /^(delta\.(generationExpression|identity\.|invariants)|(CURRENT|EXISTS)_DEFAULT)/;

/** A type as the log has it, and as the model read it. */
interface Known {
  json: Json | undefined;
  type: DataType;
  isCurrent: boolean;
}

/** Where a field is: at the top, or inside a column whose lengths are kept or written anew. */
type Place = 'top' | 'kept' | 'restated';

const objectOf = (json: Json | undefined): JsonObject => (isJsonObject(json) ? json : {});
const listOf = (json: Json | undefined): Json[] => (Array.isArray(json) ? json : []);
const unwrapped = (json: Json | undefined) =>
  member(json, 'type') === 'udt' ? member(json, 'sqlType') : json;

/**
 * Writes a schema over its original JSON, to keep what the model does not hold: column metadata,
 * user-defined types. Each type is looked up in the newest schema that has it.
 */
export class SchemaWriter {
  /** `restored` holds field identities. `drops` are the features that go.
   * `changeExtras` is added to each type change's record. */
  constructor(
    private readonly restored: Set<string>,
    private readonly changeExtras: JsonObject,
    private readonly keepsTypeChanges: boolean,
    private readonly drops: { typeChanges: boolean; mapping: boolean },
  ) {}

  /** `definitions` are the current one, then earlier ones, newest first. */
  write(schema: Schema, definitions: DeltaDefinition[]): Json {
    const known = definitions.map((definition, index): Known => ({
      json: parseJson(definition.metadata.schemaString ?? 'null'),
      type: { kind: 'struct', fields: schemaWithRules(definition) },
      isCurrent: index === 0,
    }));
    return this.#type({ kind: 'struct', fields: schema }, known, [], [], 'top');
  }

  #field(field: Field, structs: Known[], within: Place): Json {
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
    const lengths = within === 'top' ? limitedType(field) : undefined;
    const restates =
      within === 'top' ? lengths !== (latest && limitedType(latest.old)) : within === 'restated';
    const type = this.#type(field.type, versions, changes, [], restates ? 'restated' : 'kept');
    if (restates) metadata[LIMITED_TYPE] = lengths;
    if (field.default !== (latest?.isCurrent ? latest.old.default : undefined))
      metadata[CURRENT_DEFAULT] = field.default;
    if (changes.length > 0)
      metadata[TYPE_CHANGES] = [...listOf(metadata[TYPE_CHANGES]), ...changes];
    if (this.drops.typeChanges) metadata[TYPE_CHANGES] = undefined;
    if (field.id !== undefined || !latest?.isCurrent || this.drops.mapping) {
      metadata[COLUMN_ID] = field.id;
      metadata[PHYSICAL_NAME] = field.id === undefined ? undefined : field.identity;
    }
    metadata[COLLATIONS] = collationsOf(field);
    return { ...objectOf(latest?.raw), name: field.name, type, nullable: field.nullable, metadata };
  }

  #type(
    type: DataType,
    candidates: Known[],
    changes: Json[],
    fieldPath: string[],
    within: Place,
  ): Json {
    const [latest] = candidates;
    const alike = candidates.filter((candidate) => candidate.type.kind === type.kind);
    const part = (child: Field, key: string) => {
      const inner = alike.flatMap(({ json, type: old, isCurrent }) => {
        const match = childrenOf(old).find(({ name }) => name === child.name);
        return match ? [{ json: member(unwrapped(json), key), type: match.type, isCurrent }] : [];
      });
      return this.#type(child.type, inner, changes, [...fieldPath, child.name], within);
    };
    const written = (): Json => {
      switch (type.kind) {
        case 'struct':
          return {
            type: 'struct',
            fields: type.fields.map((field) => this.#field(field, alike, within)),
          };
        case 'list':
        case 'map':
          return collectionJson(type, part);
        default:
          // Some writers put `varchar(n)` in the type itself.
          if (within === 'restated' && type.kind === 'string' && latest?.type.kind === 'string')
            return 'string';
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
