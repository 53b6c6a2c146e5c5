import { SvelteMap } from 'svelte/reactivity';
import { toErrorData, type ErrorData } from '../../../src-main/contract/errors';
import type { StorageUse, TableSummary } from '../../../src-main/contract/lake';
import type { TableAddress } from '../../../src-main/contract/tables';
import { host } from '../../calls/host';
import { AsyncCall } from '../../calls/task.svelte';
import { addressKey } from '../../state/workspace.svelte';
import { diagnoses } from '../doctor/diagnoses.svelte';

/** Listing more files than this waits until the user asks. */
const MOST_FILES_UNASKED = 50_000;

export interface Measured {
  summary?: TableSummary;
  storage?: StorageUse;
  error?: ErrorData;
  /** Whether its folder has been listed, or has failed to be. */
  isListed?: boolean;
}

/** The figures of a lake's tables, loaded one table at a time: metadata first, then listings. */
export class Measurements {
  readonly loading = new AsyncCall<true>();
  readonly #tables = new SvelteMap<string, Measured>();

  of(address: TableAddress): Measured {
    return this.#tables.get(addressKey(address)) ?? {};
  }

  clear(): void {
    this.loading.reset();
    this.#tables.clear();
  }

  /** Each request to a bucket is billed, so unless `isAsked`, only small local tables are listed. */
  load(
    addresses: TableAddress[],
    { isLocal, isAsked }: { isLocal: boolean; isAsked: boolean },
  ): void {
    void this.loading.run(async ({ signal, onProgress }) => {
      const each = async (
        label: string,
        isWanted: (known: Measured) => boolean,
        measure: (address: TableAddress) => Promise<Measured>,
        always: Measured = {},
      ) => {
        const wanted = addresses.filter((address) => isWanted(this.of(address)));
        for (const [index, address] of wanted.entries()) {
          onProgress?.({ label, fraction: index / wanted.length });
          const found = await measure(address).catch((error: unknown) => ({
            error: toErrorData(error),
          }));
          signal?.throwIfAborted();
          this.#tables.set(addressKey(address), { ...found, ...this.of(address), ...always });
        }
      };
      await each(
        'Reading metadata',
        ({ summary, error }) => !summary && !error,
        async (address) => ({
          summary: await host.call('lake.tableSummary', { address }, { signal }),
        }),
      );
      await each(
        'Listing files',
        ({ summary, isListed }) =>
          !isListed && (isAsked || (isLocal && (summary?.files ?? 0) <= MOST_FILES_UNASKED)),
        async (address) => {
          // A look at metadata alone must not replace what a deep check has found.
          const known = diagnoses.of(address);
          if (!(known?.deep && known.health === 'damaged'))
            diagnoses.record(address, await host.call('doctor.table', { address }, { signal }));
          return { storage: await host.call('lake.storageUse', { address }, { signal }) };
        },
        { isListed: true },
      );
      return true;
    });
  }
}
