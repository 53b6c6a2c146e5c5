import {
  storeSettings,
  type StoreSecrets,
  type StoreSettings,
} from '../../../contract/connections';
import { invalidInput, LakewrightError } from '../../../contract/errors';
import { withParts } from '../../../contract/hints';
import { RequestFault } from '../buckets/faults';
import type { ObjectLocation } from '../buckets/place';
import type { Access } from '../buckets/requests';
import type { StorageProperties } from '../storage';

const PUBLIC_AZURE = 'core.windows.net';

/** A store's settings, not yet checked, and the secrets that came with them. */
export interface FoundSettings {
  store: StoreSettings;
  secrets: StoreSecrets;
}

/** The first that is set. An empty variable counts as unset. */
export function firstOf(values: StorageProperties, ...names: string[]): string | undefined {
  return names.map((name) => values[name]?.trim()).find(Boolean);
}

function s3From(env: StorageProperties): FoundSettings {
  const profile = firstOf(env, 'AWS_PROFILE');
  const secrets = {
    accessKeyId: firstOf(env, 'AWS_ACCESS_KEY_ID'),
    secretAccessKey: firstOf(env, 'AWS_SECRET_ACCESS_KEY'),
    sessionToken: firstOf(env, 'AWS_SESSION_TOKEN'),
  };
  const virtualHosts = firstOf(env, 'AWS_VIRTUAL_HOSTED_STYLE_REQUEST');
  const store: StoreSettings = {
    kind: 's3',
    // Keys come before a profile, as they do for the AWS command line.
    ...(secrets.accessKeyId && secrets.secretAccessKey
      ? { signIn: 'keys' }
      : { signIn: 'chain', profile }),
    endpoint: firstOf(env, 'AWS_ENDPOINT_URL_S3', 'AWS_ENDPOINT_URL'),
    region: firstOf(env, 'AWS_REGION', 'AWS_DEFAULT_REGION'),
    pathStyle: virtualHosts === undefined ? undefined : virtualHosts !== 'true',
  };
  return { store, secrets };
}

function parseConnectionString(text = ''): StorageProperties {
  const pairs = text.split(';').map((pair) => /^\s*(\w+)=(.*)$/.exec(pair) ?? []);
  return Object.fromEntries(pairs.map(([, name = '', value]) => [name.toLowerCase(), value]));
}

export function azureSignIn({ accountKey, sasToken }: StoreSecrets) {
  return accountKey ? 'key' : sasToken ? 'sas' : 'chain';
}

export function defaultAccount(env: StorageProperties): string | undefined {
  const { accountname } = parseConnectionString(env.AZURE_STORAGE_CONNECTION_STRING);
  return firstOf(env, 'AZURE_STORAGE_ACCOUNT', 'AZURE_STORAGE_ACCOUNT_NAME') ?? accountname;
}

function azureFrom(env: StorageProperties, place: ObjectLocation): FoundSettings {
  const given = { ...parseConnectionString(env.AZURE_STORAGE_CONNECTION_STRING), ...env };
  const named = defaultAccount(env);
  const account = place.account ?? named;
  if (account === undefined) {
    throw new LakewrightError('invalid-input', `${place.root} names no storage account.`, {
      hint: `Set AZURE_STORAGE_ACCOUNT, or write abfss://${place.bucket}@ACCOUNT.dfs.${PUBLIC_AZURE}.`,
    });
  }
  // One account's key and endpoint are of no use to another, and must not be sent to it.
  const own = (named ?? account) === account ? given : {};
  const cloud = firstOf(own, 'endpointsuffix');
  const endpoint =
    firstOf(own, 'AZURE_STORAGE_ENDPOINT', 'blobendpoint') ??
    (cloud && `https://${account}.blob.${cloud}`);
  if (endpoint === undefined && (place.cloud ?? PUBLIC_AZURE) !== PUBLIC_AZURE) {
    throw new LakewrightError('invalid-input', `${place.root} is not in Azure's public cloud.`, {
      hint: withParts`Give the account's Blob endpoint in a connection${{ cli: ', or with --endpoint' }}.`,
    });
  }
  const secrets = {
    accountKey: firstOf(own, 'AZURE_STORAGE_KEY', 'AZURE_STORAGE_ACCOUNT_KEY', 'accountkey'),
    sasToken: firstOf(own, 'AZURE_STORAGE_SAS_TOKEN', 'sharedaccesssignature'),
  };
  return { store: { kind: 'azure', account, endpoint, signIn: azureSignIn(secrets) }, secrets };
}

/** What the usual variables say about reaching a place. */
export function fromEnvironment(env: StorageProperties, place: ObjectLocation): FoundSettings {
  return place.kind === 's3' ? s3From(env) : azureFrom(env, place);
}

/** `source` says where the settings came from. The refusal never quotes a value. */
export function checkedSettings(store: StoreSettings, source: string): StoreSettings {
  const [issue] = storeSettings.safeParse(store).error?.issues ?? [];
  if (!issue) return store;
  throw invalidInput(
    `The ${issue.path.join('.')} from ${source} is not valid.`,
    `Correct it: ${issue.message}.`,
  );
}

/** The SDKs' credential chains read `process.env`, so they are turned off for any other `env`. */
export function accessFor(
  env: StorageProperties,
  store: StoreSettings,
  secrets: Access['secrets'],
): Access {
  const isChainless = store.signIn === 'chain' && env !== process.env;
  return {
    store,
    secrets: isChainless ? () => Promise.reject(new RequestFault('no-credentials')) : secrets,
  };
}
