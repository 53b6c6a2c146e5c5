<script lang="ts">
  import type { Snippet } from 'svelte';
  import { bytes, count, plural } from '../../../src-main/contract/text';
  import { query } from '../../calls/query.svelte';
  import { getSession } from '../../state/session.svelte';
  import { exactTime, relativeTime } from '../../text/time';
  import Button from '../../ui/Button.svelte';
  import Facts from '../../ui/Facts.svelte';
  import Loadable from '../../ui/Loadable.svelte';
  import Page from '../../ui/Page.svelte';
  import Section from '../../ui/Section.svelte';
  import { clock } from '../../ui/clock.svelte';
  import ColumnTable from './ColumnTable.svelte';
  import Features from './Features.svelte';
  import Histogram from './Histogram.svelte';
  import Partitions from './Partitions.svelte';
  import Refs from './Refs.svelte';

  const session = getSession();
  const layout = query('table.layout', () => session.reading);
  /** The version whose rows the user has asked to count, where its metadata does not say. */
  let countedAt = $state<string>();
  const isCounted = $derived(countedAt !== undefined && countedAt === session.shown.value?.version);
  const counted = query('rows.count', () =>
    isCounted ? { address: session.address, at: countedAt } : null,
  );
</script>

{#snippet tile(label: string, value: string, note: string | Snippet)}
  <div class="tile">
    <dt class="caption">{label}</dt>
    <dd class="figure nowrap">{value}</dd>
    <dd class="note muted">
      {#if typeof note === 'string'}{note}{:else}{@render note()}{/if}
    </dd>
  </div>
{/snippet}

{#snippet uncounted()}
  {#if counted.running}
    Counting…
    <button type="button" class="link" onclick={() => (countedAt = undefined)}>Stop</button>
  {:else if isCounted && counted.error}
    {counted.error.message}
  {:else}
    Not in the metadata.
    <button
      type="button"
      class="link"
      onclick={() => (countedAt = session.shown.value?.version ?? undefined)}
    >
      Count them
    </button>
  {/if}
{/snippet}

<Loadable task={session.shown} label="Reading metadata">
  {#snippet nextSteps()}{#if session.picked !== null}<Button
        onclick={() => (session.picked = null)}
      >
        Show the latest
      </Button>{/if}{/snippet}
  {#snippet children(info)}
    {const rows = $derived(
      info.rows ?? (isCounted && !counted.running ? counted.value : null) ?? null,
    )}
    {const partitioned = $derived(info.partitioning.length > 0)}
    {const properties = $derived(
      Object.entries(info.properties).map(([label, value]) => ({
        label,
        value,
      })),
    )}
    <Page>
      {#if info.description}<p class="wrap">{info.description}</p>{/if}
      <dl class="tiles card">
        {@render tile(
          'Rows',
          count(rows),
          rows === null ? uncounted : `in ${plural(info.columns.length, 'column')}`,
        )}
        {@render tile('Size', bytes(info.bytes), plural(info.bytes, 'byte'))}
        {@render tile(
          'Files',
          count(info.files),
          info.files > 0 ? `${bytes(info.bytes / info.files)} on average` : 'No data yet',
        )}
        {@render tile(
          'Partitions',
          partitioned ? count(layout.value?.partitionCount ?? null) : 'None',
          partitioned ? `by ${info.partitioning.join(', ')}` : 'Not partitioned',
        )}
        {#if info.timestamp}{@render tile(
            'Committed',
            relativeTime(info.timestamp, clock.now),
            exactTime(info.timestamp),
          )}{/if}
      </dl>
      <div class="columns">
        <div class="stack">
          <Section card title="Columns"><ColumnTable columns={info.columns} /></Section>
          <Section card title="Protocol and features" detail={info.protocol}>
            <Features {info} />
          </Section>
          <Section card title="Properties">
            {#if properties.length > 0}<Facts facts={properties} />{:else}<p class="muted">
                None are set.
              </p>{/if}
          </Section>
        </div>
        <div class="stack">
          <Section card title="File sizes">
            <Loadable task={layout} label="Reading the file list">
              {#snippet children({ histogram })}<Histogram buckets={histogram} />{/snippet}
            </Loadable>
          </Section>
          {#if partitioned && layout.value?.partitions.length}
            <Section card title="Largest partitions">
              <Partitions partitions={layout.value.partitions} />
            </Section>
          {/if}
          {#if session.latest.value?.refs.length}
            <Section card title="Branches and tags">
              <Refs refs={session.latest.value.refs} />
            </Section>
          {/if}
          <Section card title="Details">
            <Facts
              facts={[
                { label: 'Format', value: info.traits.title },
                { label: 'Table id', value: info.id },
                { label: 'Location', value: info.location },
                ...(info.address.catalog
                  ? [{ label: 'Catalog', value: info.address.catalog }]
                  : []),
                ...info.facts,
              ]}
            />
          </Section>
        </div>
      </div>
    </Page>
  {/snippet}
</Loadable>

<style>
  .tiles {
    display: flex;
    overflow: hidden;
  }
  .tile {
    flex: 1 1 auto;
    padding: 11px 14px;
    box-shadow: -1px 0 var(--border);
  }
  .note {
    overflow-wrap: anywhere;
  }
  @media (width < 960px) {
    .tile {
      padding: 9px 11px;
    }
    .note {
      font-size: 11px;
    }
  }
  .figure {
    font-size: 19px;
    font-weight: 600;
    letter-spacing: -0.02em;
  }
  .columns {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(380px, 100%), 1fr));
    align-items: start;
    gap: 12px;
  }
</style>
