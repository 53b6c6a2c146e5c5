import { SvelteMap } from 'svelte/reactivity';
import type { Diagnosis, Finding } from '../../../src-main/contract/doctor';
import type { TableAddress } from '../../../src-main/contract/tables';
import { addressKey, workspace } from '../../app/workspace.svelte';
import { host } from '../../calls/host';
import { isDamage } from './looks';

const MOST_FILES_UNASKED = 50_000;

/** A table that cannot be read is not known to be large. */
async function isLarge(address: TableAddress, signal: AbortSignal): Promise<boolean> {
  try {
    const { version } = await host.call('table.status', { address }, { signal });
    const info = await host.call('table.info', { address, at: version ?? undefined }, { signal });
    return info.files > MOST_FILES_UNASKED;
  } catch {
    return false;
  }
}

/** The latest diagnosis of each table, which the table list, the timeline and the Doctor view share. */
class Checkups {
  readonly #diagnoses = new SvelteMap<string, Diagnosis>();
  #queue: Promise<unknown> = Promise.resolve();

  of(address: TableAddress): Diagnosis | undefined {
    return this.#diagnoses.get(addressKey(address));
  }

  /** The damage that starts at a version. */
  damageAt(address: TableAddress, version: string | null): Finding[] {
    const findings = this.of(address)?.findings ?? [];
    return findings.filter((finding) => isDamage(finding) && finding.versions?.from === version);
  }

  record(address: TableAddress, diagnosis: Diagnosis): void {
    this.#diagnoses.set(addressKey(address), diagnosis);
  }

  /**
   * Examines a table once those asked for earlier are done, and gives a way to withdraw. A checkup
   * lists every file, so large tables, and those that are reached over a network, wait until the
   * user asks.
   */
  request(address: TableAddress): () => void {
    const { source } = workspace;
    const controller = new AbortController();
    const { signal } = controller;
    const examine = async () => {
      // A look at metadata alone must not replace what a deep check has found.
      const known = this.of(address);
      if (signal.aborted || (known?.deep && known.health === 'damaged')) return;
      if (await isLarge(address, signal)) return;
      this.record(address, await host.call('doctor.table', { address }, { signal }));
    };
    if (source?.kind === 'folder' && !source.path.includes('://')) {
      this.#queue = this.#queue.then(examine).catch(() => {
        if (!signal.aborted) this.#diagnoses.delete(addressKey(address));
      });
    }
    return () => controller.abort();
  }
}

export const checkups = new Checkups();
