import type { Problem } from '../../model/doctor';
import { pathName } from '../../model/schema';
import { effect, JAVA } from '../invariants/invariant';
import { restoreClause } from '../invariants/specs';
import { liveFileCount, type ManifestFile } from '../manifests/layout';
import { isActive } from '../metadata/partition-spec';
import { jsonFields } from '../metadata/schemas';
import type { TableMetadata } from '../metadata/table-metadata';
import { advice } from './problems';

/** Live files of an earlier spec whose source was dropped. The current spec has an invariant. */
export function checkEarlierSpecs(metadata: TableMetadata, manifests: ManifestFile[]): Problem[] {
  const present = new Set(jsonFields(metadata.currentSchema).map(({ id }) => id));
  const used = manifests
    .filter((one) => liveFileCount(one) !== 0 && one.partition_spec_id !== metadata.defaultSpec.id)
    .flatMap((one) => metadata.specs.get(one.partition_spec_id) ?? []);
  const sources = [...new Set(used)]
    .flatMap(({ fields }) => fields.filter(isActive))
    .flatMap(({ sourceId }) => sourceId ?? []);
  const absent = [...new Set(sources)].filter((id) => !present.has(id));
  if (absent.length === 0) return [];
  const names = absent.map((id) => pathName(metadata.column(id) ?? []) || `column ${id}`);
  const clauses = absent.flatMap((id) => {
    const path = metadata.column(id)?.map(({ name }) => name);
    return path ? restoreClause(path, id) : [];
  });
  const restore = clauses.length > 0 ? `, or alter the table with ${clauses.join(' and ')}` : '';
  return [
    advice({
      code: 'spec-source-dropped',
      title: 'Live files are partitioned by a column that was dropped',
      location: metadata.file,
      evidence: [
        `An earlier partition spec uses ${names.join(', ')}, which the schema no longer has.`,
      ],
      affects: effect(JAVA, 'Fail to scan such files, in some releases.'),
      hint: `Rewrite them under the current spec${restore}.`,
    }),
  ];
}
