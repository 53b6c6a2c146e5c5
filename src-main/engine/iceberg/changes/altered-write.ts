import { notSupported } from '../../../contract/errors';
import { warning } from '../../../contract/plans';
import type { Alteration } from '../../model/evolution';
import { lastOf, reshape } from '../../model/field-paths';
import { typeName } from '../../model/schema';
import type { WriteTarget } from '../../model/writing';
import { pendingAlteration } from '../evolution/proposal';
import { IcebergEvolutionRules } from '../evolution/rules';
import { schemaJson } from '../evolution/schema-json';
import { fileLayout } from '../files/new-files';
import type { TableMetadata } from '../metadata/table-metadata';
import type { TableState } from '../state';
import type { BranchHead, PendingUpdate } from './attempt';
import { headOf } from './refs';
import { isSameSchema, nextSchemaId } from './restored-schema';

/** Writes rows and changes the schema in one commit. */

/** A column whose type change is not a valid promotion needs a new field id. */
function renumbered(metadata: TableMetadata, alteration: Alteration): Alteration {
  const rules = new IcebergEvolutionRules(metadata);
  let { schema, lastId } = alteration.design;
  for (const step of alteration.steps) {
    if (step.op !== 'retype' || rules.promotes(lastOf(step.path).type, step.field.type)) continue;
    const id = ++lastId;
    const field = { ...step.field, id, identity: String(id), stored: { id, names: [] } };
    schema = reshape(schema, { ...step, field });
  }
  // The name mapping stays as it is, since the files of earlier snapshots need it.
  const isUnmapped = lastId > alteration.design.lastId && metadata.nameMapping;
  const message =
    'The name mapping still gives the old id of the column. Update it before registering more files that have no field ids.';
  return {
    ...alteration,
    design: { ...alteration.design, schema, lastId },
    risks: [...alteration.risks, ...(isUnmapped ? [warning('stale-name-mapping', message)] : [])],
  };
}

export function targetAfter(state: TableState, alteration: Alteration): WriteTarget {
  const { design, steps } = renumbered(state.metadata, alteration);
  const layout = fileLayout(state, design.schema);
  const sources = ({ partitionFields }: WriteTarget['layout']) =>
    partitionFields.map(({ source }) => source.length > 0 && typeName(lastOf(source).type)).join();
  if (
    steps.some(({ op }) => op.endsWith('-partition')) ||
    sources(layout) !== sources(fileLayout(state))
  ) {
    throw notSupported(
      'Rows cannot be written in the commit that changes their partitioning, or the type of a partition column.',
      'Alter the table first, and then write the rows.',
    );
  }
  return { schema: design.schema, layout };
}

/** The schema id that the catalog will assign. It reuses the id of an equal, earlier schema. */
export function schemaIdAfter(metadata: TableMetadata, alteration: Alteration): number {
  const schema = schemaJson(metadata, renumbered(metadata, alteration).design);
  const seen = [...metadata.schemas].find(([, old]) => isSameSchema(old, schema));
  return seen?.[0] ?? nextSchemaId(metadata);
}

export function withAlteration(
  base: BranchHead,
  write: PendingUpdate,
  alteration: Alteration,
): PendingUpdate {
  const { metadata } = base.state;
  const alter = pendingAlteration(metadata, renumbered(metadata, alteration));
  // Undoing by a return to the base would also drop the commits that landed in between.
  let parent = base.version;
  return {
    ...write,
    schema: alter.schema,
    items: alter.items,
    risks: alter.risks,
    undo: (made) =>
      parent === null || made === null
        ? null
        : { kind: 'restore', to: parent, withSchema: true, keepAfter: made },
    refs: [...new Set([...write.refs, ...alter.refs])],
    readWriteSet: { ...write.readWriteSet, definition: alter.readWriteSet?.definition ?? [] },
    conflictWith: async (later) => (await alter.conflictWith(later)) ?? write.conflictWith(later),
    async prepare(attempt) {
      parent = headOf(attempt.state.metadata, base.branch)?.id ?? null;
      const [first, second] = [await alter.prepare(attempt), await write.prepare(attempt)];
      return { ...second, updates: [...first.updates, ...second.updates] };
    },
  };
}
