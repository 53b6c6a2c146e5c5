import type { Commit, HistoryPage } from '../../../src-main/contract/history';
import { MAX_PAGE, type Input } from '../../../src-main/contract/methods';
import type { TableAddress } from '../../../src-main/contract/tables';
import { host } from '../../calls/host';
import { follow } from '../../calls/query.svelte';
import { AsyncCall } from '../../calls/task.svelte';

const PAGE = 200;

export type HistoryFilter = Input<'history.page'>['filter'];

interface Loaded extends HistoryPage {
  /** The request that these commits answer, without its page. */
  request: { address: TableAddress; filter: HistoryFilter };
}

/** The commits loaded so far. A refresh loads as many again, so that the list keeps its place. */
export class HistoryFeed {
  readonly task: AsyncCall<Loaded>;
  readonly older = new AsyncCall<HistoryPage>();

  /** Call it while a component initialises. */
  constructor(request: () => Loaded['request']) {
    this.task = follow(request, async (current, options) => {
      const held = JSON.stringify(current) === this.identity ? this.commits.length : 0;
      const limit = Math.min(MAX_PAGE, Math.max(1, Math.ceil(held / PAGE)) * PAGE);
      this.older.reset();
      return {
        ...(await host.call('history.page', { ...current, limit }, options)),
        request: current,
      };
    });
  }

  get commits(): Commit[] {
    return this.task.value?.commits ?? [];
  }

  get identity(): string {
    return JSON.stringify(this.task.value?.request ?? null);
  }

  get isFiltered(): boolean {
    return this.task.value?.request.filter !== undefined;
  }

  get isComplete(): boolean {
    return this.task.value?.next === null;
  }

  get isBusy(): boolean {
    return this.task.running || this.older.running;
  }

  async loadOlder(): Promise<void> {
    const loaded = this.task.value;
    if (!loaded?.next || this.isBusy) return;
    const input = { ...loaded.request, cursor: loaded.next, limit: PAGE };
    const page = await this.older.run((options) => host.call('history.page', input, options));
    if (page && this.task.value === loaded) {
      this.task.value = { ...loaded, ...page, commits: [...loaded.commits, ...page.commits] };
    }
  }
}
