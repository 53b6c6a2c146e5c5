import { numberText, type Json } from '../../../codecs/json';
import { CATALOG_MANAGED } from '../../../model/format';
import { decodePercents, isAbsolute, normalise } from '../../../storage/locations';
import { objectAt, textAt } from '../metadata/fields';

/** What Unity's `TableInfo` says. */

export interface UnityTable {
  id: string;
  /** Its catalog, schema and name. */
  parts: [string, string, string];
  /** Exactly as the catalog records it. */
  uri: string;
  location: string;
  /** Any other table is the catalog's own to change. */
  isExternal: boolean;
  isCatalogManaged: boolean;
}

export function isDelta(info: Json): boolean {
  return textAt(info, 'data_source_format') === 'DELTA' && textAt(info, 'table_type') !== 'VIEW';
}

export function folderOf(info: Json): string | null {
  const uri = textAt(info, 'storage_location');
  if (!uri || !isAbsolute(uri)) return null;
  return normalise(/^file:/i.test(uri) ? decodePercents(uri) : uri);
}

/** Null if the entry lacks an id or a folder. */
export function tableOf(info: Json, parts: UnityTable['parts']): UnityTable | null {
  const [id, uri] = [textAt(info, 'table_id'), textAt(info, 'storage_location')];
  const location = folderOf(info);
  if (!id || !uri || !location) return null;
  const properties = objectAt(info, 'properties');
  const isCatalogManaged = CATALOG_MANAGED.some((name) =>
    /^(supported|enabled)$/i.test(textAt(properties, `delta.feature.${name}`) ?? ''),
  );
  const isExternal = textAt(info, 'table_type') === 'EXTERNAL' && !isCatalogManaged;
  return { id, parts, uri, location, isExternal, isCatalogManaged };
}

/** Protobuf's JSON may quote a 64-bit number. */
export function integerOf(value: Json | undefined): number | undefined {
  const number = Number(typeof value === 'string' ? value || NaN : numberText(value));
  return Number.isSafeInteger(number) ? number : undefined;
}
