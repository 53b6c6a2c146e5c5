import { LakewrightError } from '../../../contract/errors';
import { storeDescriptions, storeKinds, URL_FORMS } from '../../../contract/stores';
import { bucketName } from '../../../contract/stores/description';
import { holdsSecret, normalise } from '../locations';
import { STORES } from '../stores';
import type { ObjectLocation } from '../stores/store';

export type { ObjectLocation };

const KIND_OF_SCHEME = new Map(
  storeKinds.flatMap((kind) => storeDescriptions[kind].schemes.map((scheme) => [scheme, kind])),
);
const BUCKET_URL = new RegExp(`^(${[...KIND_OF_SCHEME.keys()].join('|')})://([^/]*)/?(.*)$`, 'is');

export function isBucketUrl(location: string): boolean {
  return BUCKET_URL.test(location);
}

/** Undefined for anything but a sound URL of object storage. */
export function findPlace(location: string): ObjectLocation | undefined {
  const [, scheme = '', authority = '', key = ''] = BUCKET_URL.exec(normalise(location)) ?? [];
  const kind = KIND_OF_SCHEME.get(scheme.toLowerCase());
  if (!kind || holdsSecret(location)) return undefined;
  const { accounts } = STORES[kind];
  const named = accounts ? accounts.parse(authority) : { bucket: authority };
  if (!named || !bucketName.safeParse(named.bucket).success) return undefined;
  return { kind, key, root: `${scheme}://${authority}`, ...named };
}

/** The refusal leaves the URL out, since what is wrong with it may be that it holds a secret. */
export function placeOf(location: string): ObjectLocation {
  const place = findPlace(location);
  if (place) return place;
  throw new LakewrightError('invalid-input', 'That is not a valid URL in object storage.', {
    hint: `Write ${URL_FORMS}, with no key or token in it.`,
  });
}

/** The same for every spelling of a bucket's scheme. */
export function bucketId({ kind, account, bucket }: ObjectLocation): string {
  return `${kind}/${account ?? ''}/${bucket}`;
}
