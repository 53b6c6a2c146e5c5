import { accountName, bucketName, type StoreSettings } from '../../../contract/connections';
import { LakewrightError } from '../../../contract/errors';
import { holdsSecret, normalise } from '../locations';

const BUCKET_URL = /^(s3[an]?|abfss?|wasbs?|az):\/\/([^/]*)\/?(.*)$/is;
const AZURE_AUTHORITY = /^([^@]+)(?:@([^.]+)\.(?:dfs|blob)\.([a-z\d.-]+))?$/i;

/** A location in object storage. Its URL only selects a connection: no request goes to its host. */
export interface ObjectLocation {
  kind: StoreSettings['kind'];
  bucket: string;
  key: string;
  /** The URL as far as the bucket. */
  root: string;
  /** Azure alone, and only where the URL says. */
  account?: string;
  cloud?: string;
}

export function isBucketUrl(location: string): boolean {
  return BUCKET_URL.test(location);
}

/** Undefined for anything but a sound URL of object storage. */
export function findPlace(location: string): ObjectLocation | undefined {
  const [, scheme, authority = '', key = ''] = BUCKET_URL.exec(normalise(location)) ?? [];
  if (!scheme || holdsSecret(location)) return undefined;
  const root = `${scheme}://${authority}`;
  if (/^s3/i.test(scheme)) {
    const isSound = bucketName.safeParse(authority).success;
    return isSound ? { kind: 's3', bucket: authority, key, root } : undefined;
  }
  const [, bucket = '', account, cloud] = AZURE_AUTHORITY.exec(authority.toLowerCase()) ?? [];
  const isSound =
    bucketName.safeParse(bucket).success && accountName.optional().safeParse(account).success;
  return isSound ? { kind: 'azure', bucket, key, root, account, cloud } : undefined;
}

/** The refusal leaves the URL out, since what is wrong with it may be that it holds a secret. */
export function placeOf(location: string): ObjectLocation {
  const place = findPlace(location);
  if (place) return place;
  throw new LakewrightError('invalid-input', 'That is not a valid URL in object storage.', {
    hint: 'Write s3://bucket/path, az://container/path or abfss://container@account.dfs.core.windows.net/path, with no key or token in it.',
  });
}

/** The same for every spelling of a bucket's scheme. */
export function bucketId({ kind, account, bucket }: ObjectLocation): string {
  return `${kind}/${account ?? ''}/${bucket}`;
}
