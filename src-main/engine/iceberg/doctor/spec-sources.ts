import { warning } from '../../../contract/plans';
import type { Problem } from '../../model/doctor';
import { pathName } from '../../model/schema';
import { nextSchemaId } from '../changes/restored-schema';
import { liveFileCount, type ManifestFile } from '../manifests/layout';
import { isActive, sourceIds, type PartitionSpec } from '../metadata/partition-spec';
import { jsonFields } from '../metadata/schemas';
import type { FieldJson, SchemaJson, StructJson } from '../metadata/shapes';
import type { TableMetadata } from '../metadata/table-metadata';
import { advice, damage } from './problems';

const holds = (field: FieldJson, id: number) =>
  [field, ...jsonFields(field.type)].some((one) => one.id === id);

/** `current`, with the column back under its own id. It is optional, since newer files lack it. */
function withColumn(current: StructJson, old: StructJson, id: number): StructJson {
  const lost = old.fields.find((field) => holds(field, id));
  if (!lost) return current;
  const parent = current.fields.find((field) => field.id === lost.id);
  const inner = (type: FieldJson['type']): StructJson =>
    typeof type !== 'string' && type.type === 'struct' ? type : { type: 'struct', fields: [] };
  const type =
    lost.id === id ? lost.type : withColumn(inner(parent?.type ?? ''), inner(lost.type), id);
  if (parent)
    return {
      ...current,
      fields: current.fields.map((field) => (field === parent ? { ...field, type } : field)),
    };
  const isTaken = current.fields.some(({ name }) => name.toLowerCase() === lost.name.toLowerCase());
  const name = isTaken ? `${lost.name}_${lost.id}` : lost.name;
  return { ...current, fields: [...current.fields, { ...lost, name, type, required: false }] };
}

/** `schema` is the one that the fix makes current. */
export function checkSpecSources(
  metadata: TableMetadata,
  manifests: ManifestFile[],
): { problems: Problem[]; schema: SchemaJson | null } {
  const { currentSchema, defaultSpec, file: location } = metadata;
  const present = new Set(jsonFields(currentSchema).map(({ id }) => id));
  const sourcesOf = ({ fields }: PartitionSpec) =>
    fields.filter(isActive).flatMap(({ sourceId }) => sourceId ?? []);
  const absent = (ids: number[]) => [...new Set(ids)].filter((id) => !present.has(id));
  const names = (ids: number[]) =>
    ids.map((id) => pathName(metadata.column(id) ?? []) || `column ${id}`).join(', ');
  const common = { code: 'spec-source-dropped' as const, location };

  const needed = absent([...sourcesOf(defaultSpec), ...metadata.sortOrder.flatMap(sourceIds)]);
  if (needed.length === 0) {
    const used = manifests
      .filter((one) => liveFileCount(one) !== 0)
      .flatMap((one) => metadata.specs.get(one.partition_spec_id) ?? []);
    const old = absent([...new Set(used)].flatMap(sourcesOf));
    const title = 'Live files are partitioned by a column that was dropped';
    const evidence = [
      `An earlier partition spec uses ${names(old)}, which the schema no longer has.`,
    ];
    const hint =
      'Some engines fail to scan such files. Rewrite them under the current spec, or restore the schema.';
    return {
      problems: old.length > 0 ? [advice({ ...common, title, evidence, hint })] : [],
      schema: null,
    };
  }

  const schemas = [...metadata.schemas.values()];
  const homes = needed.flatMap(
    (id) => schemas.findLast(({ fields }) => fields.some((field) => holds(field, id))) ?? [],
  );
  const { fields } = homes.reduce<StructJson>(
    (struct, home, index) => withColumn(struct, home, needed[index] ?? -1),
    currentSchema,
  );
  const isKnown = homes.length === needed.length;
  const message = `${names(needed)} can be read again, with the values that files still hold. To be rid of it, drop it from the partitioning and sort order first.`;
  const problem = damage({
    ...common,
    title: 'The table is partitioned or sorted by a column that was dropped',
    essential: false,
    evidence: [
      `The current spec or sort order uses ${names(needed)}, which schema ${currentSchema['schema-id']} lacks.`,
      'Java refuses to load such a table.',
    ],
    fix: isKnown
      ? {
          grade: 'lossless',
          summary: `Bring back ${names(needed)} as optional, under its old id.`,
          risks: [warning('column-returns', message)],
        }
      : null,
    ...(!isKnown && {
      hint: 'No schema on record has the column. Salvage the table into a new one.',
    }),
  });
  const id = nextSchemaId(metadata);
  return {
    problems: [problem],
    schema: isKnown ? { ...currentSchema, fields, 'schema-id': id } : null,
  };
}
