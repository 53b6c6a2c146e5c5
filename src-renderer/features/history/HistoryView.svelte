<script lang="ts">
  import { getSession } from '../../state/session.svelte';
  import Button from '../../ui/Button.svelte';
  import Empty from '../../ui/Empty.svelte';
  import { History, Search } from '../../ui/icons';
  import Loadable from '../../ui/Loadable.svelte';
  import SplitPane from '../../ui/SplitPane.svelte';
  import CommitDetail from './CommitDetail.svelte';
  import CommitList from './CommitList.svelte';
  import { HistoryState } from './history.svelte';
  import HistoryChart from './HistoryChart.svelte';
  import HistoryFilters from './HistoryFilters.svelte';
  import RangeDetail from './RangeDetail.svelte';

  const session = getSession();
  const history = new HistoryState(session);
  const { selected, focused } = $derived(history);
</script>

<HistoryChart {history} />
<SplitPane name="history" initial={340} min={230} share={0.36}>
  {#snippet side()}
    <HistoryFilters bind:filter={history.filter} />
    <Loadable task={history.feed.task} label="Reading the history">
      {#if history.feed.commits.length > 0 || !history.feed.isComplete}
        <CommitList {history} />
      {:else if history.feed.isFiltered}
        <Empty icon={Search} title="No commit matches">
          {#snippet actions()}<Button onclick={() => (history.filter = undefined)}>
              Clear the filters
            </Button>{/snippet}
        </Empty>
      {/if}
    </Loadable>
  {/snippet}
  {#if selected.length > 1}
    <RangeDetail commits={selected} isFiltered={history.feed.isFiltered} />
  {:else if focused}
    <div class="fill scroll"><CommitDetail commit={focused} {history} /></div>
  {:else if history.feed.isComplete}
    <Empty icon={History} title="No history yet">
      The first commit will appear here by itself.
    </Empty>
  {/if}
</SplitPane>
