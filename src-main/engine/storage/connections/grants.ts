import type { StoreSecrets, StoreSettings } from '../../../contract/connections';
import { LakewrightError } from '../../../contract/errors';
import type { ObjectLocation } from '../buckets/place';
import type { Access } from '../buckets/requests';
import type { CatalogGrant, StorageProperties } from '../storage';
import { accessFor, azureSignIn, checkedSettings, firstOf, fromEnvironment } from './environment';

const PROVIDER_HOST = /^https:\/\/s3[\w.-]*\.amazonaws\.com\/?$/;

/** Iceberg's Java library and PyIceberg each have their own names. */
function secretsIn(
  properties: StorageProperties,
  { kind, account = '', cloud = '' }: ObjectLocation,
): StoreSecrets {
  const value = (...names: string[]) => firstOf(properties, ...names);
  if (kind === 's3') {
    const accessKeyId = value('s3.access-key-id', 'client.access-key-id');
    const secretAccessKey = value('s3.secret-access-key', 'client.secret-access-key');
    const sessionToken = value('s3.session-token', 'client.session-token');
    return accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey, sessionToken } : {};
  }
  const hosts = [`.${account}.dfs.${cloud}`, `.${account}.blob.${cloud}`, `.${account}`, ''];
  const sasToken = value(...hosts.map((host) => `adls.sas-token${host}`));
  const accountKey = value('adls.account-key', 'adls.auth.shared-key.account.key');
  return sasToken ? { sasToken } : accountKey ? { accountKey } : {};
}

const isEmpty = (secrets: StoreSecrets) => Object.keys(secrets).length === 0;

function vendsSecrets({ vended }: CatalogGrant, place: ObjectLocation): boolean {
  return !isEmpty(secretsIn(vended?.properties ?? {}, place));
}

function endpointIn(properties: StorageProperties, { kind }: ObjectLocation): string | undefined {
  return firstOf(properties, kind === 's3' ? 's3.endpoint' : 'adls.endpoint');
}

/** Whether a grant is usable without sending the user's credentials to an unchosen endpoint. */
export function isUsable(grant: CatalogGrant, place: ObjectLocation): boolean {
  return !grant.vended || vendsSecrets(grant, place) || !!endpointIn(grant.configured, place);
}

function requireOwnEndpoint(
  { catalog, vended }: CatalogGrant,
  place: ObjectLocation,
  own?: string,
): void {
  const named = endpointIn(vended?.properties ?? {}, place);
  if (own !== undefined || named === undefined || PROVIDER_HOST.test(named)) return;
  const host = URL.canParse(named) ? new URL(named).origin : 'an endpoint';
  throw new LakewrightError(
    'access-denied',
    `The catalog ${catalog} keeps ${place.root} at ${host}, which you have not configured.`,
    {
      hint: [
        "If you trust that host, give it as the catalog's s3.endpoint, ",
        { cli: 'in a connection, or with --endpoint', window: 'or in a connection' },
        '.',
      ],
    },
  );
}

/**
 * The endpoint is always the user's own, or the provider's. Credentials come from the catalog's
 * server, or else from its definition, or else from the environment. `latest` gives the grant.
 */
export function grantedAccess(
  latest: () => CatalogGrant,
  place: ObjectLocation,
  env: StorageProperties,
): Access {
  const grant = latest();
  const { configured } = grant;
  const account = place.account ?? firstOf(configured, 'adls.account-name');
  const located = { ...place, account };
  const ownEndpoint = endpointIn(configured, place);
  const usual = fromEnvironment(env, ownEndpoint ? { ...located, cloud: undefined } : located);
  const endpoint = ownEndpoint ?? usual.store.endpoint;
  requireOwnEndpoint(grant, place, endpoint);

  const secretsWith = (vended: StorageProperties = {}) =>
    [secretsIn(vended, located), secretsIn(configured, located)].find((found) => !isEmpty(found));
  const given = secretsWith(grant.vended?.properties);
  const all = { ...grant.vended?.properties, ...configured };
  const store: StoreSettings =
    usual.store.kind === 's3'
      ? {
          ...usual.store,
          ...(given && { signIn: 'keys', profile: undefined }),
          region: firstOf(all, 's3.region', 'client.region') ?? usual.store.region,
          ...(configured['s3.force-virtual-addressing']?.toLowerCase() === 'true' && {
            pathStyle: false,
          }),
        }
      : { ...usual.store, ...(given && { signIn: azureSignIn(given) }) };
  const secrets = async (renew: boolean) => {
    const { vended } = latest();
    return (
      secretsWith(renew ? await vended?.renew() : vended?.properties) ?? given ?? usual.secrets
    );
  };
  return accessFor(
    env,
    checkedSettings({ ...store, endpoint }, `the catalog ${grant.catalog}`),
    secrets,
  );
}
