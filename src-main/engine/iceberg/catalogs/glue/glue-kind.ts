import { invalidInput } from '../../../../contract/errors';
import { checkedRegion, PUBLIC_AWS_SETTINGS } from '../aws/settings';
import type { CatalogKind } from '../kind';
import { parseServerUri, publicQuery, schemeOf, type CatalogProperties } from '../uri';
import { checkedEndpoint, GlueClient } from './client';
import { GlueCatalog } from './glue-catalog';

const PUBLIC = [
  ...['warehouse', 'glue.id', 'glue.endpoint', 'glue.profile-name', 'glue.skip-archive'],
  ...PUBLIC_AWS_SETTINGS,
];

/** PyIceberg has no URI for Glue. Ours is `glue://REGION`, with any setting as a parameter. */
function settingsIn(text: string): CatalogProperties {
  if (schemeOf(text) !== 'glue') return {};
  const { user, password, host, port, path, query } = parseServerUri(text);
  if (!user && !password && !port && !path)
    return { ...query, ...(host && { 'glue.region': host }) };
  throw invalidInput(
    "A Glue catalog's URI takes only a region and settings.",
    'Write it as glue://eu-west-2, or glue://eu-west-2?glue.endpoint=https://host for another endpoint.',
  );
}

export const glue: CatalogKind = {
  name: 'glue',
  title: 'AWS Glue',
  schemes: ['glue'],
  define(properties, env) {
    const given = { ...properties, ...settingsIn(properties.uri ?? '') };
    if (given['glue.endpoint']) checkedEndpoint(given['glue.endpoint']);
    const region = given['glue.region'];
    return {
      uri: `glue://${region ? checkedRegion(region) : ''}${publicQuery(given, PUBLIC)}`,
      open: (context, reference) => new GlueCatalog(context, new GlueClient(reference, given, env)),
    };
  },
};
