import { invalidInput } from '../../../../contract/errors';
import { PUBLIC_AWS_SETTINGS } from '../aws/settings';
import type { CatalogKind } from '../kind';
import { originOf, parseServerUri, publicQuery } from '../uri';
import { RestClient } from './client';
import { RestCatalog } from './rest-catalog';

const PUBLIC = [
  ...['warehouse', 'prefix', 'rest.sigv4-enabled', 'rest.signing-name', 'rest.signing-region'],
  ...PUBLIC_AWS_SETTINGS,
];

export const rest: CatalogKind = {
  name: 'rest',
  title: 'REST',
  schemes: ['http', 'https'],
  define(properties, env) {
    const uri = parseServerUri(properties.uri ?? '');
    if (!URL.canParse(originOf(uri))) {
      throw invalidInput("The catalog's URI has no valid host.", 'Write it as https://host/path.');
    }
    const login = uri.user && {
      'auth.type': 'basic',
      'auth.basic.username': uri.user,
      'auth.basic.password': uri.password,
    };
    const given = { ...login, ...properties, ...uri.query };
    return {
      // Before an HTTP host, even a user's name may be a token.
      uri: originOf(uri) + uri.path + publicQuery(uri.query, PUBLIC),
      open: (context, reference) =>
        new RestCatalog(new RestClient(context, reference, uri, given, env)),
    };
  },
};
