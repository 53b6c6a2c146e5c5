import { isJsonObject, member, type Json } from '../../../codecs/json';
import { isInside, normalise, parentOf } from '../../../storage/locations';
import { listAt, textAt } from '../metadata/fields';
import type { CatalogProperties } from '../uri';

function textsIn(config: Json | undefined): CatalogProperties {
  const names = isJsonObject(config) ? Object.keys(config) : [];
  return Object.fromEntries(names.map((name) => [name, textAt(config, name)]));
}

/** A loaded table's storage settings. Of its credentials, those with the longest prefix apply. */
export function vendedProperties(
  body: Json | undefined,
  metadataLocation: string,
): CatalogProperties {
  const prefixOf = (credential: Json) => textAt(credential, 'prefix') ?? '';
  const [nearest] = listAt(body, 'storage-credentials')
    .filter((credential) => metadataLocation.startsWith(prefixOf(credential)))
    .sort((left, right) => prefixOf(right).length - prefixOf(left).length);
  return { ...textsIn(member(body, 'config')), ...textsIn(member(nearest, 'config')) };
}

/** The folder that vended credentials cover, by the catalog's word and not the file's content. */
export function vendedFolder(body: Json | undefined, metadataLocation: string): string {
  const declared = normalise(textAt(member(body, 'metadata'), 'location') ?? '');
  return declared && isInside(declared, metadataLocation) ? declared : parentOf(metadataLocation);
}
