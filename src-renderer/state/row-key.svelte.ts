import { messageOf } from '../../src-main/contract/errors';
import type { TableAddress } from '../../src-main/contract/tables';
import type { RowKey } from '../../src-main/contract/tracing';
import { host } from '../calls/host';
import { AsyncCall } from '../calls/task.svelte';
import { announce } from '../text/announcer.svelte';
import { addressKey } from './workspace.svelte';

/** Every row of a larger table is read only on request. */
export const CHEAP_BYTES = 256 * 2 ** 20;

/** The columns that tell a table's rows apart, in every diff, blame, revert and restore. */
export class TableKey {
  readonly known = new AsyncCall<RowKey>();
  readonly suggestion = new AsyncCall<RowKey>();
  /** Set while the key in use is not the stored one. */
  #local = $state.raw<RowKey | null>(null);

  constructor(private readonly address: TableAddress) {}

  get #current(): RowKey | undefined {
    return this.#local ?? this.known.value;
  }

  get columns(): string[] {
    return this.#current?.columns ?? [];
  }

  get isLoaded(): boolean {
    return this.#current !== undefined || this.known.error !== null;
  }

  /** Whether the key was found in the data, and the user has yet to confirm it. */
  get isSuggested(): boolean {
    return this.#current?.source === 'data';
  }

  /** The key to name in a revert, which finds the table's own identifiers by itself. */
  get stated(): { key?: string[] } {
    const { columns, source } = this.#current ?? {};
    return columns?.length && source !== 'identifier-fields' ? { key: columns } : {};
  }

  async load(): Promise<void> {
    const { address } = this;
    await this.known.run((options) => host.call('key.get', { address }, options));
  }

  /** Drops what was found in the data, unless the table still has those columns. */
  keepWithin(names: string[]): void {
    const isGone = (key?: RowKey | null) => key?.columns.some((name) => !names.includes(name));
    if (isGone(this.#local)) this.#local = null;
    if (isGone(this.suggestion.value)) this.suggestion.reset();
  }

  suggest(): void {
    const { address, suggestion } = this;
    if (suggestion.running || suggestion.value) return;
    void suggestion.run((options) => host.call('key.suggest', { address }, options));
  }

  /** Uses the suggestion until the window closes, unless the user has made a choice. */
  trySuggestion(): void {
    const found = this.suggestion.value;
    if (found?.columns.length && this.columns.length === 0) this.#local ??= found;
  }

  /** Goes without a key until the window closes. The stored one stays. */
  setAside(): void {
    this.#local = { columns: [], source: null };
  }

  async choose(columns: string[]): Promise<void> {
    const chosen: RowKey = { columns, source: columns.length > 0 ? 'remembered' : null };
    this.#local = chosen;
    try {
      const stored = await host.call('key.remember', { address: this.address, columns });
      if (this.#local !== chosen || columns.length === 0) return;
      // The stored key follows a column that is renamed.
      this.known.reset();
      this.known.value = stored;
      this.#local = null;
    } catch (error) {
      announce(`The key is used, but was not remembered. ${messageOf(error)}`);
    }
  }
}

const byTable: Record<string, TableKey> = {};

export function tableKeyOf(address: TableAddress): TableKey {
  return (byTable[addressKey(address)] ??= new TableKey(address));
}
