import type { S3Settings } from '../../../contract/stores/s3';
import { firstOf, isTrue } from '../storage';
import type { Store } from './store';

export const s3: Store<S3Settings> = {
  open: async (...args) => new (await import('../buckets/s3')).S3Driver(...args),
  endpointVariable: 'AWS_ENDPOINT_URL_S3',
  endpointProperty: 's3.endpoint',
  providerEndpoint: /^https:\/\/s3[\w.-]*\.amazonaws\.com\/?$/,

  fromEnvironment(env) {
    const secrets = {
      accessKeyId: firstOf(env, 'AWS_ACCESS_KEY_ID'),
      secretAccessKey: firstOf(env, 'AWS_SECRET_ACCESS_KEY'),
      sessionToken: firstOf(env, 'AWS_SESSION_TOKEN'),
    };
    const virtualHosts = firstOf(env, 'AWS_VIRTUAL_HOSTED_STYLE_REQUEST');
    const store: S3Settings = {
      kind: 's3',
      // Keys come before a profile, as they do for the AWS command line.
      ...(secrets.accessKeyId && secrets.secretAccessKey
        ? { signIn: 'keys' }
        : { signIn: 'chain', profile: firstOf(env, 'AWS_PROFILE') }),
      endpoint: firstOf(env, s3.endpointVariable, 'AWS_ENDPOINT_URL'),
      region: firstOf(env, 'AWS_REGION', 'AWS_DEFAULT_REGION'),
      pathStyle: virtualHosts === undefined ? undefined : virtualHosts !== 'true',
    };
    return { store, secrets };
  },

  secretsIn(properties) {
    const value = (name: string) => firstOf(properties, `s3.${name}`, `client.${name}`);
    const [accessKeyId, secretAccessKey] = [value('access-key-id'), value('secret-access-key')];
    if (!accessKeyId || !secretAccessKey) return undefined;
    return { accessKeyId, secretAccessKey, sessionToken: value('session-token') };
  },

  fromCatalog(usual, { configured, all, secrets }) {
    const profile = firstOf(configured, 's3.profile-name', 'client.profile-name');
    return {
      ...usual,
      ...(profile && { signIn: 'chain', profile }),
      ...(secrets && { signIn: 'keys', profile: undefined }),
      region: firstOf(all, 's3.region', 'client.region') ?? usual.region,
      ...(isTrue(configured['s3.force-virtual-addressing']) && { pathStyle: false }),
    };
  },
};
