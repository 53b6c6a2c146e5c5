import { orElse } from '../../../../contract/errors';
import { isJsonObject, parseVerbatim, stringifyJson, type JsonObject } from '../../../codecs/json';
import { baseName, parentOf } from '../../../storage/locations';
import { orUndefined } from '../../../util/or-undefined';
import { readContainer } from '../../avro/container';
import { highest, listAt, numberAt } from '../../catalogs/metadata/fields';
import { firstMetadata } from '../../catalogs/metadata/next';
import { fieldIds, highestPartitionId, schemasOf, specsOf } from '../../catalogs/metadata/state';
import { readTableFile } from '../../damage';
import { objectsAt } from '../../invariants/invariant';
import { UNSORTED } from '../../invariants/members';
import { TableState } from '../../state';
import { ReadableManifests } from '../readable-manifests';
import type { RepairOverlay } from '../repair-overlay';
import { ownManifests, replacesTable, type LostSnapshot } from './lost-snapshots';

/** The schemas and partition specs that only the headers of manifests still have. */

/** Takes the schema and spec from a manifest's header, and makes them current if they are newer. */
function withLayoutOf(json: JsonObject, header: Map<string, string>): JsonObject {
  const next = { ...json };
  const headerJson = (key: string) => orUndefined(() => parseVerbatim(header.get(key) ?? ''));
  const schema = headerJson('schema');
  const schemaId = numberAt(schema, 'schema-id') ?? 0;
  if (
    isJsonObject(schema) &&
    schemaId >
      highest(
        schemasOf(json).map((one) => numberAt(one, 'schema-id')),
        -1,
      )
  ) {
    next.schemas = [...schemasOf(json), { ...schema, 'schema-id': schemaId }];
    next['current-schema-id'] = schemaId;
    next['last-column-id'] = highest(fieldIds(schema), numberAt(json, 'last-column-id') ?? 0);
    if ('schema' in json) next.schema = schema;
  }
  const fields = headerJson('partition-spec');
  const specId = Number(header.get('partition-spec-id') ?? 0);
  if (
    Array.isArray(fields) &&
    !specsOf(json).some((spec) => numberAt(spec, 'spec-id') === specId)
  ) {
    const specs = [...specsOf(json), { 'spec-id': specId, fields }];
    Object.assign(next, {
      'partition-specs': specs,
      'default-spec-id': specId,
      'last-partition-id': highestPartitionId(specs),
    });
    if ('partition-spec' in json) next['partition-spec'] = fields;
  }
  return next;
}

/** A replaced table takes the layout in the header, even one that it has had before. */
function withReplacedLayout(json: JsonObject, header: Map<string, string>): JsonObject {
  const written = orUndefined(() => parseVerbatim(header.get('schema') ?? ''));
  if (!isJsonObject(written)) return json;
  const [schemas, next] = [schemasOf(json), withLayoutOf(json, header)];
  const fieldsOf = (schema: JsonObject) => stringifyJson(listAt(schema, 'fields'));
  const known = schemas.findLast((one) => fieldsOf(one) === fieldsOf(written));
  const newId =
    highest(
      schemas.map((one) => numberAt(one, 'schema-id')),
      0,
    ) + 1;
  const schema = known ?? { ...written, 'schema-id': newId };
  const specId = Number(header.get('partition-spec-id') ?? 0);
  const spec = specsOf(next).find((one) => numberAt(one, 'spec-id') === specId);
  const ids = fieldIds(schema);
  const orders = objectsAt(json, 'sort-orders');
  const order = orders.find((one) => one['order-id'] === json['default-sort-order-id']);
  const canSort = listAt(order, 'fields').every((one) =>
    ids.includes(numberAt(one, 'source-id') ?? -1),
  );
  return {
    ...next,
    schemas: known ? schemas : [...schemas, schema],
    'current-schema-id': numberAt(schema, 'schema-id') ?? 0,
    'last-column-id': highest(ids, numberAt(json, 'last-column-id') ?? 0),
    ...('schema' in json && { schema }),
    ...(spec && { 'partition-specs': specsOf(next), 'default-spec-id': specId }),
    ...(spec && 'partition-spec' in json && { 'partition-spec': spec.fields }),
    ...(!canSort && {
      'sort-orders': [UNSORTED, ...orders.filter((one) => one['order-id'] !== 0)],
      'default-sort-order-id': 0,
    }),
  };
}

/** The state's metadata, with any newer schema or spec that the snapshots were written with. */
export async function withLayoutsOf(
  { services, locations, metadata }: TableState,
  snapshots: LostSnapshot[],
): Promise<JsonObject> {
  let json = metadata.json;
  for (const snapshot of snapshots) {
    const withLayout = replacesTable(metadata, snapshot) ? withReplacedLayout : withLayoutOf;
    for (const { manifest_path: path } of ownManifests(snapshot)) {
      const file = { kind: 'manifest', location: locations.resolve(path) };
      const container = await readTableFile(services.storage, file, readContainer).catch(
        orElse(null, 'broken-table'),
      );
      if (container) json = withLayout(json, container.properties);
    }
  }
  return json;
}

export function hasNewLayout(before: JsonObject, after: JsonObject): boolean {
  return [schemasOf, specsOf].some((itemsOf) => itemsOf(after).length > itemsOf(before).length);
}

/** Where every metadata file is lost: a table without snapshots, laid out as its manifests say. */
export async function blankTable(
  overlay: RepairOverlay,
  metadataLocation: string,
): Promise<TableState | null> {
  const { services, examineOptions } = overlay;
  const location = parentOf(parentOf(metadataLocation));
  if (baseName(parentOf(metadataLocation)) !== 'metadata') return null;
  const empty = { schema: { type: 'struct', fields: [] }, partitionFields: [], properties: {} };
  const blank = { ...firstMetadata(services, empty, location), 'last-updated-ms': 0 };
  const state = new TableState(services, {
    metadataLocation,
    metadata: blank,
    location,
    movedFrom: null,
    readOnly: null,
    needsCatalog: false,
  });
  const files = await (await ReadableManifests.read(state, examineOptions.task)).unlisted();
  const manifests = files.filter(({ isList, header }) => !isList && header.has('schema')).reverse();
  if (manifests.length === 0 || !files.some(({ isList }) => isList)) return null;
  const formatVersion = files.reduce(
    (most, { header }) => Math.max(most, Number(header.get('format-version') ?? 1)),
    1,
  );
  const metadata = manifests.reduce<JsonObject>((json, { header }) => withLayoutOf(json, header), {
    ...blank,
    'format-version': formatVersion,
    schemas: [],
    'partition-specs': [],
  });
  return state.withJson(metadata);
}
