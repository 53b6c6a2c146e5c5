import { z } from 'zod';
import { endpointUrl, text, type StoreDescription } from './description';

const projectId = z.string().regex(/^[\w.:-]+$/, "give the project's id, as in shop-lake-123");

export const gcsSettings = z.strictObject({
  kind: z.literal('gcs'),
  /** `chain` is Google's application default credentials. */
  signIn: z.enum(['chain', 'file', 'token', 'anonymous']),
  endpoint: endpointUrl.optional(),
  /** Whose buckets are listed. */
  project: projectId.optional(),
  /** Billed for the requests to a Requester Pays bucket. */
  userProject: projectId.optional(),
  /** A service account's key, or any other file of Google credentials. Its path is no secret. */
  keyFile: text
    .regex(/^(?!\s*\{)(?!.*PRIVATE KEY)/s, "give the file's path, and not its content")
    .optional(),
});
export type GcsSettings = z.infer<typeof gcsSettings>;

/** The expiry is in milliseconds since the epoch. */
export const gcsSecrets = { accessToken: text, accessTokenExpiry: text };

export const gcs: StoreDescription<GcsSettings, keyof typeof gcsSecrets> = {
  label: 'Google Cloud',
  schemes: ['gs'],
  urlForms: ['gs://bucket/path'],
  bucketsLabel: 'Buckets',
  fields: [
    [
      { name: 'project', label: 'Project', placeholder: 'Only to list its buckets' },
      { name: 'userProject', label: 'Project to bill', placeholder: 'Only for Requester Pays' },
    ],
    [{ name: 'endpoint', label: 'Endpoint', placeholder: 'Empty for Google' }],
  ],
  signIns: {
    chain: { label: 'Default credentials', fields: [] },
    file: {
      label: 'Key file',
      fields: [
        [
          {
            name: 'keyFile',
            label: 'Key file',
            placeholder: 'The path of a service account’s JSON',
          },
        ],
      ],
    },
    token: {
      label: 'Access token',
      fields: [
        [{ name: 'accessToken', label: 'Access token', secret: 'needed', control: 'password' }],
      ],
    },
    anonymous: { label: 'Public', fields: [] },
  },
  bucketUrl: (bucket) => `gs://${bucket}`,
};
