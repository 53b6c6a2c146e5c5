import { S3Client, type S3ClientConfig } from '@aws-sdk/client-s3';
import type { StoreSecrets } from '../../../contract/stores';
import type { S3Settings } from '../../../contract/stores/s3';
import { RequestFault } from './faults';

const FIRST_REGION = 'us-east-1';
const SILENT = { debug() {}, info() {}, warn() {}, error() {} };

type Credentials = Extract<NonNullable<S3ClientConfig['credentials']>, () => unknown>;

// The SDK's warning about the Node version is for developers, and would clutter the CLI's output.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';

function signInFault(error: unknown): RequestFault {
  const { name, message } = error as Error;
  if (/expired|sso login/i.test(`${name} ${message}`)) return new RequestFault('expired');
  return name === 'AccessDenied'
    ? new RequestFault('denied', 'the role could not be assumed')
    : new RequestFault('no-credentials');
}

async function credentialsFor(
  { signIn, profile, roleArn, endpoint, region = FIRST_REGION }: S3Settings,
  { accessKeyId = '', secretAccessKey = '', sessionToken }: StoreSecrets,
): Promise<Credentials> {
  const keys = () => Promise.resolve({ accessKeyId, secretAccessKey, sessionToken });
  if (signIn !== 'chain' && !roleArn) return keys;
  const providers = await import('@aws-sdk/credential-providers');
  // A named profile that is not there must not fall through to some other identity.
  const chain = () =>
    profile ? providers.fromIni({ profile }) : providers.fromNodeProviderChain();
  const own = signIn === 'chain' ? chain() : keys;
  const provider = roleArn
    ? providers.fromTemporaryCredentials({
        masterCredentials: own,
        params: { RoleArn: roleArn, RoleSessionName: 'lakewright' },
        clientConfig: { region, endpoint },
      })
    : own;
  return () =>
    provider().catch((error: unknown) => {
      throw signInFault(error);
    });
}

/** A client that sends each request once, and tells `onDate` the time on each reply. */
export async function s3Client(
  settings: S3Settings,
  secrets: StoreSecrets,
  onDate: (date: string | undefined) => void,
): Promise<S3Client> {
  const { signIn, endpoint, profile } = settings;
  const config: S3ClientConfig = {
    endpoint,
    profile,
    credentials: await credentialsFor(settings, secrets),
    forcePathStyle: settings.pathStyle ?? endpoint !== undefined,
    // A connection's own keys go to its own endpoint, whatever the environment says.
    ignoreConfiguredEndpointUrls: signIn !== 'chain',
    defaultsMode: 'standard',
    maxAttempts: 1,
    logger: SILENT,
    expectContinueHeader: false,
    // Some compatible stores reject the checksum headers that are otherwise sent.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    ...(signIn === 'anonymous' && { signer: { sign: (request) => Promise.resolve(request) } }),
  };
  const profileRegion = () => new S3Client(config).config.region().catch(() => undefined);
  const region = settings.region ?? (signIn === 'chain' ? await profileRegion() : undefined);
  const client = new S3Client({ ...config, region: region ?? FIRST_REGION });
  client.middlewareStack.add(
    (next) => async (request) => {
      const result = await next(request);
      onDate((result.response as { headers: Record<string, string> }).headers.date);
      return result;
    },
    { step: 'deserialize', priority: 'low' },
  );
  return client;
}
