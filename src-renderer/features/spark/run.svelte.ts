import { toErrorData, type ErrorData } from '../../../src-main/contract/errors';
import type { Input, Progress } from '../../../src-main/contract/methods';
import type { SparkResult } from '../../../src-main/contract/spark';
import { workspace } from '../../app/workspace.svelte';
import { host } from '../../calls/host';

export type SparkEnd = SparkResult | { outcome: 'refused'; error: ErrorData };

/** One job on a cluster. Unlike other calls, one that is stopped still has an outcome to wait for. */
export class SparkRun {
  progress = $state.raw<Progress | null>(null);
  end = $state.raw<SparkEnd | null>(null);
  #controller = $state.raw<AbortController | null>(null);

  get running(): boolean {
    return this.#controller !== null;
  }

  async start(input: Input<'spark.run'>): Promise<void> {
    const { signal } = (this.#controller = new AbortController());
    this.end = this.progress = null;
    this.end = await host
      .call('spark.run', input, { signal, onProgress: (progress) => (this.progress = progress) })
      .catch((error: unknown): SparkEnd => ({ outcome: 'refused', error: toErrorData(error) }));
    this.#controller = null;
    workspace.reloads++;
  }

  stop(): void {
    this.#controller?.abort();
  }
}
