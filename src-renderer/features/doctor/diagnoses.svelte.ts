import { untrack } from 'svelte';
import { SvelteMap, SvelteSet } from 'svelte/reactivity';
import type { Diagnosis, Finding } from '../../../src-main/contract/doctor';
import type { TableAddress } from '../../../src-main/contract/tables';
import { host } from '../../calls/host';
import { addressKey, workspace } from '../../state/workspace.svelte';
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
class Diagnoses {
  readonly #diagnoses = new SvelteMap<string, Diagnosis>();
  readonly #passedOver = new SvelteSet<string>();
  /** The refresh during which each table was last examined. */
  readonly #examinedAt = new SvelteMap<string, number>();
  #queue: Promise<unknown> = Promise.resolve();

  of(address: TableAddress): Diagnosis | undefined {
    return this.#diagnoses.get(addressKey(address));
  }

  /** Whether a table that has no diagnosis will get none until the user asks. */
  isPassedOver(address: TableAddress): boolean {
    return this.#passedOver.has(addressKey(address));
  }

  /** The damage that starts at a version. */
  damageAt(address: TableAddress, version: string | null): Finding[] {
    const findings = this.of(address)?.findings ?? [];
    return findings.filter((finding) => isDamage(finding) && finding.versions?.from === version);
  }

  record(address: TableAddress, diagnosis: Diagnosis): void {
    this.#diagnoses.set(addressKey(address), diagnosis);
    this.#examinedAt.set(
      addressKey(address),
      untrack(() => workspace.reloads),
    );
  }

  /**
   * Examines a table after those requested earlier, and returns a function that withdraws the
   * request. Examining lists every file, so large and remote tables wait until the user asks.
   */
  request(address: TableAddress): () => void {
    const { source } = workspace;
    const controller = new AbortController();
    const { signal } = controller;
    const examine = async () => {
      // A look at metadata alone must not replace what a deep check has found.
      const known = this.of(address);
      if (signal.aborted || (known?.deep && known.health === 'damaged')) return;
      if (await isLarge(address, signal)) this.#passOver(address);
      else this.record(address, await host.call('doctor.table', { address }, { signal }));
    };
    if (source?.kind === 'folder' && !source.path.includes('://')) {
      this.#queue = this.#queue.then(examine).catch(() => {
        if (signal.aborted) return;
        this.#diagnoses.delete(addressKey(address));
        this.#passOver(address);
      });
    } else this.#passOver(address);
    return () => controller.abort();
  }

  /** Damage is remembered, but a clean result from before the last refresh no longer holds. */
  #passOver(address: TableAddress): void {
    const key = addressKey(address);
    const isOld = this.#examinedAt.get(key) !== workspace.reloads;
    if (isOld && this.of(address)?.health !== 'damaged') this.#diagnoses.delete(key);
    this.#passedOver.add(key);
  }
}

export const diagnoses = new Diagnoses();
