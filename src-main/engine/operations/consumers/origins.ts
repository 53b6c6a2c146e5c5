import { quotedName } from '../../../contract/spark-quoting';
import { typeSql } from '../../expression';
import { fieldTypeSql } from '../../expression/syntax/data-types';
import { lastOf, namesOf } from '../../model/field-paths';
import {
  allFields,
  childrenOf,
  mapChildren,
  type DataType,
  type Field,
  type FieldPath,
  type Schema,
} from '../../model/schema';
import type { SparkRules } from '../../model/spark-rules';

export interface LakeTable {
  name: string;
  rules: SparkRules;
  before: Schema;
  /** A field keeps its `identity` from `before`. */
  after: Schema;
  /** The identities of its generated and identity columns, which a writer may leave out. */
  computed: string[];
  /** What else the migration asks of writers. */
  gains: {
    /** `inputs` are the identities of the top-level columns that it reads. */
    constraints: { name: string; inputs: string[] }[];
    isAppendOnly: boolean;
    isRepartitioned: boolean;
  };
}

export type Side = 'before' | 'after';

/** A field of a lake table, on each side of the migration that has it. */
export interface Origin extends Partial<Record<Side, FieldPath>> {
  table: string;
  children: Origin[];
}

/** `sources` are the table fields that its values come from. */
export interface TracedField extends Field {
  sources?: Origin[];
}

export type ChangeKind =
  'dropped' | 'renamed' | 'added' | 'retyped' | 'required' | 'shortened' | 'default-dropped';

export interface Cause {
  origin: Origin;
  kind: ChangeKind;
}

function asSparkSees(type: DataType): DataType {
  if (type.kind === 'uuid' || type.kind === 'string') return { kind: 'string' };
  return type.kind === 'fixed' ? { kind: 'binary' } : type;
}

/** Both schemas with Spark's types. A field has the same origin on each side. */
export function traced(table: LakeTable): Record<Side, TracedField[]> {
  const origins = new Map<string, Origin>();
  const trace = (side: Side, field: Field, parents: FieldPath, parent?: Origin): TracedField => {
    const path = [...parents, field];
    const key = JSON.stringify(path.map(({ identity }) => identity));
    const origin = origins.get(key) ?? { table: table.name, children: [] };
    if (!origins.has(key)) parent?.children.push(origin);
    origins.set(key, Object.assign(origin, { [side]: path }));
    const type = mapChildren(asSparkSees(field.type), (child) => trace(side, child, path, origin));
    return { ...field, type, sources: [origin] };
  };
  return {
    before: table.before.map((field) => trace('before', field, [])),
    after: table.after.map((field) => trace('after', field, [])),
  };
}

function underwent(origin: Origin, kind: ChangeKind): boolean {
  if (!origin.before || !origin.after) return kind === (origin.before ? 'dropped' : 'added');
  const [before, after] = [lastOf(origin.before), lastOf(origin.after)];
  if (kind === 'renamed') return before.name !== after.name;
  if (kind === 'required') return before.nullable && !after.nullable;
  if (kind === 'shortened')
    return (after.limit?.length ?? Infinity) < (before.limit?.length ?? Infinity);
  if (kind === 'default-dropped')
    return before.default !== undefined && after.default === undefined;
  const isLeaf = childrenOf(before.type).length === 0;
  return kind === 'retyped' && isLeaf && typeSql(before.type) !== typeSql(after.type);
}

/** The first of `kinds` that befell a source or, failing that, a field inside one. */
export function causeAmong(sources: Origin[], kinds: ChangeKind[]): Cause | undefined {
  for (let level = sources; level.length > 0; level = level.flatMap(({ children }) => children)) {
    for (const kind of kinds) {
      const origin = level.find((each) => underwent(each, kind));
      if (origin) return { origin, kind };
    }
  }
  return undefined;
}

/** A field, at any depth of a type from before the migration, that is dropped. */
export function droppedField(type: DataType): Cause | undefined {
  const fields: TracedField[] = allFields(childrenOf(type));
  return causeAmong(
    fields.flatMap(({ sources = [] }) => sources),
    ['dropped'],
  );
}

export function pathOf({ before, after }: Origin): string[] {
  return namesOf(before ?? after ?? []);
}

export function labelOf(origin: Origin): string {
  return `${origin.table}.${pathOf(origin).join('.')}`;
}

export function typeOn(origin: Origin, side: Side): string | null {
  const path = origin[side];
  return path ? fieldTypeSql(lastOf(path)) : null;
}

export function newName({ after }: Origin): string {
  return quotedName(after?.at(-1)?.name ?? '');
}

export function describeCause({ origin, kind }: Cause): string {
  const label = labelOf(origin);
  const changes: Record<ChangeKind, string> = {
    dropped: `drops ${label}`,
    added: `adds ${label}`,
    renamed: `renames ${label} to ${newName(origin)}`,
    retyped: `changes ${label} from ${typeOn(origin, 'before') ?? ''} to ${typeOn(origin, 'after') ?? ''}`,
    required: `makes ${label} NOT NULL`,
    shortened: `limits ${label} to ${typeOn(origin, 'after') ?? ''}`,
    'default-dropped': `drops the default of ${label}`,
  };
  return `The migration ${changes[kind]}.`;
}
