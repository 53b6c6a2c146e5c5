import { quotedName } from '../../../contract/spark-quoting';
import { typeSql } from '../../expression';
import { lastOf, namesOf } from '../../model/field-paths';
import {
  childrenOf,
  mapChildren,
  type DataType,
  type Field,
  type FieldPath,
  type Schema,
} from '../../model/schema';

export interface LakeTable {
  name: string;
  format: 'delta' | 'iceberg';
  before: Schema;
  /** A field keeps its `identity` from `before`. */
  after: Schema;
  /** The columns of `after` that a writer may leave out: defaults, generated and identity columns. */
  filled?: string[];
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

export type ChangeKind = 'dropped' | 'renamed' | 'added' | 'retyped' | 'required';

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

export function pathOf({ before, after }: Origin): string[] {
  return namesOf(before ?? after ?? []);
}

export function labelOf(origin: Origin): string {
  return `${origin.table}.${pathOf(origin).join('.')}`;
}

export function typeOn(origin: Origin, side: Side): string | null {
  const path = origin[side];
  return path ? typeSql(lastOf(path).type) : null;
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
  };
  return `The migration ${changes[kind]}.`;
}
