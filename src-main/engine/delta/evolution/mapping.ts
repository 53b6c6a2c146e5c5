import type { TableDesign } from '../../model/evolution';
import { mapFields } from '../../model/field-paths';
import { allFields, type Field } from '../../model/schema';
import { derivedId } from '../derived-id';
import { MAPPING_MODE } from '../property-names';
import { MAX_COLUMN_ID } from '../write/settled-metadata';

export const isMapped = ({ features }: TableDesign) => features.includes('columnMapping');

function withLastId(design: TableDesign, lastId: number): TableDesign {
  return { ...design, lastId, properties: { ...design.properties, [MAX_COLUMN_ID]: `${lastId}` } };
}

/** Each column keeps its name as its physical name, since that is what the files have. */
export function withMapping(design: TableDesign): TableDesign {
  if (isMapped(design)) return design;
  let { lastId } = design;
  const schema = design.schema.map((top) =>
    mapFields(top, (field, isNamed) => (isNamed ? { ...field, id: ++lastId } : field)),
  );
  const properties = { ...design.properties, [MAPPING_MODE]: 'name' };
  const features = [...design.features, 'columnMapping'];
  return withLastId({ ...design, schema, properties, features }, lastId);
}

/** Assigns a column mapping id to a new column. A restored column keeps its physical name. */
export function mapped(
  design: TableDesign,
  top: Field,
  addition: { isNew: boolean; token: string },
): [TableDesign, Field] {
  let { lastId } = design;
  const taken = new Set(allFields(design.schema).map(({ id }) => id));
  const byId = design.properties[MAPPING_MODE]?.toLowerCase() === 'id';
  const result = mapFields(top, (field, isNamed) => {
    if (!isNamed) return field;
    const id = field.id === undefined || taken.has(field.id) ? lastId + 1 : field.id;
    lastId = Math.max(lastId, id);
    const identity = addition.isNew
      ? `col-${derivedId(`${addition.token}/${id}`)}`
      : field.identity;
    return { ...field, id, identity, stored: byId ? { id, names: [] } : { names: [identity] } };
  });
  return [withLastId(design, lastId), result];
}
