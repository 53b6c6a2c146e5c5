import { LakewrightError } from '../../../contract/errors';
import {
  jsonInteger,
  jsonNumber,
  member,
  parseJson,
  stringifyJson,
  type Json,
} from '../../codecs/json';
import { allFields, childrenOf, namedField, type Field } from '../../model/schema';
import {
  noWriteConstraints,
  type WriteConstraints,
  type Identity,
  type Lineage,
} from '../../model/writing';
import { orUndefined } from '../../util/or-undefined';
import { DeltaFile } from '../data-file';
import { DeltaDefinition } from '../definition';
import { constraintsOf, IDENTITY_MARK } from '../property-names';
import { rawFields } from '../schema';

/** Each text type in a type such as `struct<a:char(2),b:string>`. A colon follows a field name. */
const TEXT_TYPES = /(?<=^|[<,:])\s*(?:string[^>,:]*|(var)?char\((\d+)\))\s*(?=$|[>,])/gi;

function unreadable(what: string): LakewrightError {
  return new LakewrightError('unsupported', `Lakewright cannot make sense of ${what}.`, {
    hint: 'Nothing was changed. Write the rows with the engine that set it.',
  });
}

function identityOf(field: Field, metadata: Json | undefined): Identity {
  const setting = (name: string) => member(metadata, `delta.identity.${name}`);
  const [start, step] = [jsonInteger(setting('start')), jsonInteger(setting('step'))];
  if (start === undefined || !step) throw unreadable(`the identity column ${field.name}`);
  const mark = jsonInteger(member(metadata, IDENTITY_MARK));
  // The next value is the first in the sequence that lies beyond the high-water mark.
  const taken = mark === undefined || (mark - start) * step < 0n ? 0n : (mark - start) / step + 1n;
  return {
    next: start + taken * step,
    step,
    allowsExplicit: setting('allowExplicitInsert') === true,
  };
}

/** The expression in a column's `delta.invariants`. */
export function invariantSql(text: string): Json | undefined {
  return orUndefined(() => member(member(parseJson(text), 'expression'), 'expression'));
}

function invariantOf(field: Field, text: string): string {
  const sql = invariantSql(text);
  if (typeof sql === 'string') return sql;
  throw unreadable(`the invariant of ${field.name}`);
}

function addLengths({ lengths }: WriteConstraints, field: Field, type: string): void {
  const texts = allFields([field]).filter((part) => part.type.kind === 'string');
  const declared = [...type.matchAll(TEXT_TYPES)];
  if (declared.length !== texts.length) throw unreadable(`the type ${type} of ${field.name}`);
  for (const [index, text] of texts.entries()) {
    const [, varying, length] = declared[index] ?? [];
    if (length) lengths.set(text, { length: Number(length), isPadded: !varying });
  }
}

/** Uses the metadata alone, so a rule is enforced even if the protocol omits its feature. */
function addColumnConstraints(
  writeConstraints: WriteConstraints,
  field: Field,
  type: Json | undefined,
  metadata?: Json,
) {
  const text = (key: string) => {
    const value = member(metadata, key);
    return typeof value === 'string' ? value : undefined;
  };
  const [generated, fallback] = [text('delta.generationExpression'), text('CURRENT_DEFAULT')];
  const invariant = text('delta.invariants');
  const limited =
    typeof type === 'string' && /char\(/.test(type) ? type : text('__CHAR_VARCHAR_TYPE_STRING');
  if (generated !== undefined) writeConstraints.generated.set(field, generated);
  if (fallback !== undefined) writeConstraints.defaults.set(field, fallback);
  if (limited !== undefined) addLengths(writeConstraints, field, limited);
  if (member(metadata, 'delta.identity.start') !== undefined)
    writeConstraints.identities.set(field, identityOf(field, metadata));
  if (invariant !== undefined)
    writeConstraints.conditions.push({
      title: `the invariant of ${field.name}`,
      sql: invariantOf(field, invariant),
    });

  const inner = member(type, 'sqlType') ?? type;
  const members = member(inner, 'fields');
  for (const [index, child] of childrenOf(field.type).entries()) {
    const raw = Array.isArray(members) ? members[index] : undefined;
    const childType = raw ? member(raw, 'type') : member(inner, `${child.name}Type`);
    addColumnConstraints(writeConstraints, child, childType, member(raw, 'metadata'));
  }
}

function lineageOf(definition: DeltaDefinition): Lineage | undefined {
  if (!definition.uses('rowTracking')) return undefined;
  const column = (what: string) => {
    const property = `delta.rowTracking.materialized${what}ColumnName`;
    const name = definition.property(property);
    if (name === undefined) throw unreadable(`row tracking without ${property}`);
    return namedField(name, { kind: 'long' });
  };
  return {
    id: column('RowId'),
    version: column('RowCommitVersion'),
    isPreserved: definition.isOn('delta.enableRowTracking'),
    originOf(file) {
      const { baseRowId, defaultRowCommitVersion } = DeltaFile.of(file).add;
      return {
        firstId: jsonInteger(baseRowId) ?? null,
        version: jsonInteger(defaultRowCommitVersion) ?? null,
      };
    },
  };
}

export function writeConstraintsOf(definition: DeltaDefinition): WriteConstraints {
  const { schema, metadata } = definition;
  const writeConstraints = { ...noWriteConstraints(), lineage: lineageOf(definition) };
  const root = namedField('', { kind: 'struct', fields: schema });
  addColumnConstraints(writeConstraints, root, parseJson(metadata.schemaString ?? 'null'));
  for (const [name, sql] of constraintsOf(metadata.configuration))
    writeConstraints.conditions.push({ title: `the constraint ${name}`, sql });
  return writeConstraints;
}

function withSchemaJson(
  definition: DeltaDefinition,
  edit: (schema: Json) => void,
): DeltaDefinition {
  const { protocol, metadata } = definition;
  const schema = parseJson(metadata.schemaString ?? 'null');
  edit(schema);
  return new DeltaDefinition(protocol, { ...metadata, schemaString: stringifyJson(schema) });
}

/** High-water marks are committed with the values, or two writers could generate the same ones. */
export function withIdentityMarks(
  definition: DeltaDefinition,
  marks = new Map<string, bigint>(),
): DeltaDefinition {
  if (marks.size === 0) return definition;
  return withSchemaJson(definition, (schema) => {
    const columns = member(schema, 'fields') as { metadata: Record<string, Json> }[];
    for (const [index, { identity }] of definition.schema.entries()) {
      const [mark, column] = [marks.get(identity), columns[index]];
      if (mark !== undefined && column) column.metadata[IDENTITY_MARK] = jsonNumber(mark);
    }
  });
}

/** For a commit that replaces every file, after which none has an older type. */
export function withoutTypeChanges(definition: DeltaDefinition): DeltaDefinition {
  return withSchemaJson(definition, (schema) => {
    for (const { metadata } of rawFields(schema)) delete metadata['delta.typeChanges'];
  });
}
