import { invalidInput } from '../../../contract/errors';
import { storeSettings, type StoreSettings } from '../../../contract/stores';
import { RequestFault } from '../buckets/faults';
import type { Access } from '../buckets/requests';
import type { StorageProperties } from '../storage';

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
