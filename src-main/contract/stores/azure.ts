import { z } from 'zod';
import { endpointUrl, text, type StoreDescription } from './description';

export const accountName = z
  .string({ error: 'give its name' })
  .regex(/^[a-z\d]{3,24}$/, 'use 3 to 24 small letters and digits');

export const azureSettings = z.strictObject({
  kind: z.literal('azure'),
  signIn: z.enum(['chain', 'key', 'sas', 'anonymous']),
  account: accountName,
  endpoint: endpointUrl.optional(),
});
export type AzureSettings = z.infer<typeof azureSettings>;

export const azureSecrets = { accountKey: text, sasToken: text };

export const azure: StoreDescription<AzureSettings, keyof typeof azureSecrets> = {
  label: 'Azure',
  schemes: ['abfss', 'abfs', 'wasbs', 'wasb', 'az'],
  urlForms: ['az://container/path', 'abfss://container@account.dfs.core.windows.net/path'],
  bucketsLabel: 'Containers',
  fields: [
    [
      { name: 'account', label: 'Storage account' },
      { name: 'endpoint', label: 'Endpoint', placeholder: 'Empty for the public cloud' },
    ],
  ],
  signIns: {
    chain: { label: 'Default credential', fields: [] },
    key: {
      label: 'Account key',
      fields: [
        [{ name: 'accountKey', label: 'Account key', secret: 'needed', control: 'password' }],
      ],
    },
    sas: {
      label: 'SAS',
      fields: [[{ name: 'sasToken', label: 'SAS token', secret: 'needed', control: 'password' }]],
    },
    anonymous: { label: 'Public', fields: [] },
  },
  bucketUrl: (container, { account }) => `abfss://${container}@${account}.dfs.core.windows.net`,
};
