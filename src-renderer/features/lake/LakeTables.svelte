<script lang="ts">
  import { untrack } from 'svelte';
  import type { TableView } from '../../../src-main/contract/host';
  import { jobOf } from '../../../src-main/contract/lake-text';
  import type { TableEntry } from '../../../src-main/contract/tables';
  import { bytes, count, plural } from '../../../src-main/contract/text';
  import { workspace } from '../../state/workspace.svelte';
  import { oneLine, qualifiedName } from '../../text/names';
  import Badge from '../../ui/Badge.svelte';
  import Button from '../../ui/Button.svelte';
  import Page from '../../ui/Page.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import Time from '../../ui/Time.svelte';
  import Waiting from '../../ui/Waiting.svelte';
  import { diagnoses } from '../doctor/diagnoses.svelte';
  import { headline, lookOf } from '../doctor/looks';
  import FormatBadge from '../table/FormatBadge.svelte';
  import { Measurements, type Measured } from './measurements.svelte';

  const { tables }: { tables: TableEntry[] } = $props();

  const KINDS = [
    { text: 'Live', tone: 'accent', of: ({ summary }: Measured) => summary?.bytes },
    { text: 'Historical', tone: 'violet', of: ({ storage }: Measured) => storage?.historical },
    { text: 'Reclaimable', tone: 'warning', of: ({ storage }: Measured) => storage?.reclaimable },
  ];
  const headings = [
    'Table',
    'Health',
    { text: 'Rows', isNumber: true },
    'Last write',
    ...KINDS.map(({ text }) => ({ text, isNumber: true })),
    { label: 'Share of the storage' },
  ];
  const measurements = new Measurements();
  const { loading } = measurements;

  const measured = $derived(tables.map(({ address }) => measurements.of(address)));
  const sizeOf = (one: Measured) => KINDS.reduce((sum, { of }) => sum + (of(one) ?? 0), 0);
  const largest = $derived(measured.reduce((most, one) => Math.max(most, sizeOf(one)), 1));
  const unlisted = $derived(measured.filter(({ isListed }) => !isListed).length);

  function load(isAsked: boolean): void {
    const { source } = workspace;
    const isLocal = source?.kind === 'folder' && !source.path.includes('://');
    const addresses = tables.map(({ address }) => address);
    measurements.load(addresses, { isLocal, isAsked });
  }

  const subject = $derived({ tables, reloads: workspace.reloads });
  $effect(() => {
    if (subject.tables.length > 0) untrack(() => load(false));
    return () => measurements.clear();
  });

  const show = ({ address }: TableEntry, view: TableView) =>
    void workspace.showTable(address, view);
</script>

<div class="toolbar">
  <p class="totals row flow grow">
    <strong>{plural(tables.length, 'table')}</strong>
    {#each KINDS as { text, tone, of } (text)}
      {const known = $derived(measured.flatMap((one) => of(one) ?? []))}
      {#if known.length > 0}
        <span class="row">
          <span class="swatch" data-tone={tone}></span>
          {bytes(known.reduce((sum, size) => sum + size, 0))}
          <span class="muted">
            {text.toLowerCase()}{known.length < tables.length
              ? `, in ${count(known.length)} of them`
              : ''}
          </span>
        </span>
      {/if}
    {/each}
  </p>
  {#if loading.slow}
    <Waiting label="Measuring" progress={loading.progress} oncancel={() => loading.reset()} />
  {:else if !loading.running && unlisted > 0}
    <Button tip="Lists every file in their folders" onclick={() => load(true)}>
      Examine and measure {plural(unlisted, 'table')}
    </Button>
  {/if}
</div>
<Page aria-label="Tables of the lake" aria-busy={loading.running}>
  <Sheet label="Tables of the lake" items={tables} {headings}>
    {#snippet row(table)}
      {const found = $derived(measurements.of(table.address))}
      {const diagnosis = $derived(diagnoses.of(table.address))}
      {const write = $derived(found.summary?.lastWrite)}
      <td>
        <span class="row">
          <button type="button" class="name link nowrap" onclick={() => show(table, 'overview')}>
            {oneLine(qualifiedName(table))}
          </button>
          <span class="format row"><FormatBadge format={table.format} /></span>
        </span>
      </td>
      <td>
        {#if diagnosis}
          {const look = $derived(lookOf(diagnosis))}
          <button type="button" title={headline(diagnosis)} onclick={() => show(table, 'doctor')}>
            <Badge tone={look.tone} icon={look.icon}>{look.label}</Badge>
          </button>
        {:else}<span class="muted nowrap">Not examined</span>{/if}
      </td>
      {#if found.error && !found.summary}
        <td colspan="6" class="cut muted truncate" title={found.error.message}>
          {diagnosis?.health === 'damaged' ? headline(diagnosis) : found.error.message}
        </td>
      {:else}
        <td class="number">{count(found.summary?.rows ?? null)}</td>
        <td class="cut write truncate">
          {#if write}
            <Time iso={write.timestamp} />
            <span class="writer muted">{oneLine(jobOf(write) ?? '')}</span>
          {:else}—{/if}
        </td>
        {#each KINDS as { text, of } (text)}
          {const size = $derived(of(found) ?? null)}
          <td
            class={['number', { muted: !size }]}
            title={size === null ? (found.error ?? found.storage?.refusal)?.message : undefined}
          >
            {bytes(size)}
          </td>
        {/each}
        <td class="share">
          <div class="meter" aria-hidden="true">
            {#each KINDS as { tone, of } (tone)}
              <span data-tone={tone} style:width="{((of(found) ?? 0) / largest) * 100}%"></span>
            {/each}
          </div>
        </td>
      {/if}
    {/snippet}
  </Sheet>
  <p class="muted small">
    Historical files are those that only older versions use. Reclaimable ones are what a clean-up
    would delete now, with each table’s own retention.
  </p>
</Page>

<style>
  .toolbar {
    padding-left: 16px;
  }
  .totals {
    gap: 2px 16px;
  }
  .swatch {
    width: 8px;
    height: 8px;
    border-radius: 2px;
    background: var(--tone);
  }
  td {
    height: 32px;
    vertical-align: middle;
  }
  /* Such a cell takes the room that is left, and no more. */
  .cut {
    max-width: 0;
  }
  .write {
    width: 26%;
    min-width: 90px;
  }
  .share {
    width: 14%;
  }
  @media (width < 1000px) {
    .format,
    .writer,
    .meter {
      display: none;
    }
    .name {
      min-width: 130px;
      overflow-wrap: anywhere;
      white-space: normal;
    }
    .write,
    .share {
      width: auto;
    }
  }
</style>
