import type { StoreKind } from '../../../contract/stores';
import { azure } from './azure';
import { gcs } from './gcs';
import { s3 } from './s3';
import type { Store } from './store';

/** Each is given only the settings of its own kind. */
export const STORES: Record<StoreKind, Store> = { s3, azure, gcs };
