<script lang="ts">
  import { MAX_TRAIL } from '../../../src-main/contract/conflict-methods';
  import { partitionName } from '../../../src-main/contract/conflict-text';
  import { count, plural } from '../../../src-main/contract/text';
  import { query } from '../../calls/query.svelte';
  import { getSession } from '../../state/session.svelte';
  import { oneLine } from '../../text/names';
  import Button from '../../ui/Button.svelte';
  import Choices from '../../ui/Choices.svelte';
  import Empty from '../../ui/Empty.svelte';
  import { ChevronLeft, ChevronRight, History, Minus, Plus } from '../../ui/icons';
  import Loadable from '../../ui/Loadable.svelte';
  import Page from '../../ui/Page.svelte';
  import SplitPane from '../../ui/SplitPane.svelte';
  import RaceDetail from './RaceDetail.svelte';
  import { TrailState } from './trail.svelte';
  import TrailChart from './TrailChart.svelte';
  import TrailTables from './TrailTables.svelte';

  const LOOKS = { drawing: 'Drawing', table: 'Table' };

  const session = getSession();
  let limit = $state(1000);
  let look = $state('drawing');
  const history = query('conflicts.history', () => ({ address: session.address, limit }));
  const trail = new TrailState(() => history.value);
  const races = $derived(trail.commits.filter(({ passed }) => passed > 0).length);
  const retries = $derived(
    trail.commits.filter(({ passed, mayHaveLostTo }) => passed === 0 && mayHaveLostTo !== null)
      .length,
  );
  const unrecorded = $derived(
    trail.commits.filter(({ evidence }) => evidence === 'unrecorded').length,
  );

  export function show(version: string): void {
    trail.pick(version);
  }
</script>

<Loadable task={history} label="Reading who wrote what">
  {#snippet children(contention)}
    {const hottest = $derived(contention.partitions.find(({ contested }) => contested > 0))}
    {#if contention.commits.length === 0}
      <Empty icon={History} title="No commits yet">Races will appear here by themselves.</Empty>
    {:else}
      <SplitPane
        name="race"
        edge="right"
        initial={410}
        min={280}
        share={0.42}
        open={trail.selectedId !== undefined}
      >
        {#snippet side()}
          {#if trail.selectedId}<RaceDetail version={trail.selectedId} />{/if}
        {/snippet}
        <Page>
          <header class="row">
            <div class="lead">
              <h2>
                {plural(races, 'race')} in {contention.hasMore ? 'the last' : ''}
                {plural(contention.commits.length, 'commit')}
              </h2>
              <p class="muted">
                {#if hottest}Most contested: <code>
                    {oneLine(partitionName(hottest.name))}
                  </code>.{/if}
                {#if retries > 0}{plural(retries, 'lost commit')} inferred.{/if}
                {#if unrecorded > 0}
                  No read {session.noun} is recorded for {count(unrecorded)}, so their races cannot
                  be seen.
                {:else if races + retries === 0}Each commit read the one before it.{/if}
                {#if contention.hasMore && limit < MAX_TRAIL}
                  <button type="button" class="link" onclick={() => (limit *= 10)}>
                    Read up to {count(limit * 10)}
                  </button>
                {/if}
              </p>
            </div>
            <div class="row">
              {#if look === 'drawing'}
                <Button icon={ChevronLeft} tip="Earlier race" onclick={() => trail.step(-1)} />
                <Button icon={ChevronRight} tip="Later race" onclick={() => trail.step(1)} />
                <Button icon={Minus} tip="Zoom out" onclick={() => trail.zoom(3)} />
                <Button icon={Plus} tip="Zoom in" onclick={() => trail.zoom(1 / 3)} />
              {/if}
              <Choices label="Show as" choices={LOOKS} bind:value={look} />
            </div>
          </header>
          {#if look === 'drawing'}
            <TrailChart {trail} writers={contention.writers} />
          {:else}
            <TrailTables {trail} {contention} />
          {/if}
        </Page>
      </SplitPane>
    {/if}
  {/snippet}
</Loadable>

<style>
  header {
    flex-wrap: wrap;
    align-items: start;
    gap: 6px 12px;
  }
  .lead {
    flex: 1 1 220px;
  }
</style>
