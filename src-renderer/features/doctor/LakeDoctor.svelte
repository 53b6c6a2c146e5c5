<script lang="ts">
  import type { Health, LakeDiagnosis } from '../../../src-main/contract/doctor';
  import { count, plural } from '../../../src-main/contract/text';
  import { arraySource } from '../../calls/paged.svelte';
  import { query } from '../../calls/query.svelte';
  import { addressKey, workspace } from '../../state/workspace.svelte';
  import { oneLine, qualifiedName } from '../../text/names';
  import Badge from '../../ui/Badge.svelte';
  import Button from '../../ui/Button.svelte';
  import Dialog from '../../ui/Dialog.svelte';
  import ErrorBanner from '../../ui/ErrorBanner.svelte';
  import Loadable from '../../ui/Loadable.svelte';
  import VirtualList from '../../ui/virtual/VirtualList.svelte';
  import FormatBadge from '../table/FormatBadge.svelte';
  import { diagnoses } from './diagnoses.svelte';
  import { headline, healthLooks, lookOf } from './looks';

  type Examined = LakeDiagnosis['tables'][number];

  const { onclose }: { onclose: () => void } = $props();

  /** The most urgent first. */
  const URGENCY: Record<Health, string> = {
    damaged: 'damaged',
    unchecked: 'not fully checked',
    advice: 'with advice',
    healthy: 'healthy',
  };
  let deep = $state(false);
  let active = $state(0);

  const lake = query('doctor.lake', () => {
    const { source } = workspace;
    return (
      source && {
        deep,
        ...(source.kind === 'folder' ? { path: source.path } : { catalog: source.name }),
      }
    );
  });
  const healthOf = ({ diagnosis }: Examined) => diagnosis?.health ?? 'unchecked';
  const urgency = (table: Examined) => Object.keys(URGENCY).indexOf(healthOf(table));
  const tables = $derived((lake.value?.tables ?? []).toSorted((a, b) => urgency(a) - urgency(b)));
  const tally = $derived(
    Object.entries(URGENCY).flatMap(([health, words]) => {
      const { length } = tables.filter((table) => healthOf(table) === health);
      return length > 0 ? `${count(length)} ${words}` : [];
    }),
  );

  $effect(() => {
    for (const { address, diagnosis } of tables)
      if (diagnosis) diagnoses.record(address, diagnosis);
  });

  function open(table: Examined | undefined): void {
    if (!table) return;
    const listed = workspace.lake.value?.tables.find(
      ({ address }) => addressKey(address) === addressKey(table.address),
    );
    workspace.table = listed ?? table;
    workspace.view = 'doctor';
    onclose();
  }
</script>

<Dialog title="Doctor for the whole lake" width={760} {onclose}>
  <div class="results fill">
    <Loadable task={lake} label="Examining the tables">
      {#snippet children({ problems })}
        <p class="summary" role="status">
          <strong>{plural(tables.length, 'table')}:</strong>
          {tally.join(', ')}.
        </p>
        {#each problems as error, index (index)}
          <ErrorBanner {error} tone="warning" inset />
        {/each}
        <div class="list fill box">
          <VirtualList
            label="Health of the tables"
            source={arraySource(tables, String(deep))}
            {active}
            onselect={(index, { clicked }) => (clicked ? open(tables[index]) : (active = index))}
            onkey={(key, table) => key === 'Enter' && open(table)}
          >
            {#snippet row(table)}
              {const { label, tone, icon } = $derived(
                table.diagnosis ? lookOf(table.diagnosis) : healthLooks.unchecked,
              )}
              <span class="name row">
                <span class="grow truncate" title={qualifiedName(table)}>
                  {oneLine(qualifiedName(table))}
                </span>
                <FormatBadge format={table.format} />
              </span>
              <span class="grow truncate muted">
                {table.diagnosis ? headline(table.diagnosis) : table.error?.message}
              </span>
              <Badge {tone} {icon}>{label}</Badge>
            {/snippet}
          </VirtualList>
        </div>
      {/snippet}
    </Loadable>
  </div>
  {#snippet footer()}
    <label class="row grow">
      <input type="checkbox" bind:checked={deep} /> Read every row
    </label>
    <Button data-initial-focus onclick={onclose}>Close</Button>
  {/snippet}
</Dialog>

<style>
  .results {
    flex: none;
    height: min(320px, 55vh);
  }
  .summary {
    margin-bottom: 8px;
  }
  .list {
    overflow: hidden;
  }
  .name {
    flex: 0 0 44%;
    margin-right: 6px;
  }
</style>
