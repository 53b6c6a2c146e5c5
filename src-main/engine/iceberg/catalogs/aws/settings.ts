import { regionName } from '../../../../contract/stores/s3';
import { invalidInput } from '../../../../contract/errors';
import type { CatalogProperties } from '../uri';

/** Settings of any catalog in AWS that may stand in its address. */
export const PUBLIC_AWS_SETTINGS = [
  ...['client.region', 'client.profile-name'],
  ...['s3.endpoint', 's3.region', 's3.profile-name'],
];

export interface AwsKeys {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

export interface AwsSettings {
  /** The service's name in signatures. */
  service: string;
  region: string | undefined;
  keys: AwsKeys | undefined;
  profile: string | undefined;
  /** The SDK's credential chain reads `process.env`, so it is off for any other environment. */
  hasChain: boolean;
}

function keysFrom(
  source: string,
  [accessKeyId, secretAccessKey, sessionToken]: (string | undefined)[],
): AwsKeys | undefined {
  if (accessKeyId && secretAccessKey) return { accessKeyId, secretAccessKey, sessionToken };
  if (!accessKeyId && !secretAccessKey) return undefined;
  throw invalidInput(
    `${source} has only half of an AWS access key.`,
    'Give both the access key id and the secret access key, or neither.',
  );
}

/**
 * The catalog's own settings come first: those under `prefix`, then under `client`. In the
 * environment keys come before a profile, as they do for the AWS command line.
 */
export function awsSettings(
  { service, prefix, region: ownRegion }: { service: string; prefix: string; region?: string },
  given: CatalogProperties,
  env: CatalogProperties,
): AwsSettings {
  // An empty variable counts as unset.
  const variable = (name: string) => [env[name]?.trim()].find(Boolean);
  const keysUnder = (start: string) =>
    keysFrom(
      'The catalog',
      ['access-key-id', 'secret-access-key', 'session-token'].map(
        (key) => given[`${start}.${key}`],
      ),
    );
  const usualKeys = () =>
    keysFrom(
      'The environment',
      ['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN'].map(variable),
    );
  const profile = given[`${prefix}.profile-name`] ?? given['client.profile-name'];
  const region =
    ownRegion ?? given['client.region'] ?? variable('AWS_REGION') ?? variable('AWS_DEFAULT_REGION');
  return {
    service,
    region: region && checkedRegion(region),
    keys: keysUnder(prefix) ?? keysUnder('client') ?? (profile ? undefined : usualKeys()),
    profile: profile ?? variable('AWS_PROFILE'),
    hasChain: env === process.env,
  };
}

/** A region becomes part of a host's name. */
export function checkedRegion(region: string): string {
  if (regionName.safeParse(region).success) return region;
  throw invalidInput("The catalog's AWS region is not valid.", 'Write it as in eu-west-2.');
}
