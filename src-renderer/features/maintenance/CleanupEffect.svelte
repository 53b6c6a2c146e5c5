<!-- @component What a clean-up frees, which versions it costs, and every file that it deletes. -->
<script lang="ts">
  import {
    FATE_LABELS,
    type CleanupDetail,
    type VersionRun,
  } from '../../../src-main/contract/maintenance';
  import type { Plan } from '../../../src-main/contract/plans';
  import { bytes, count, plural } from '../../../src-main/contract/text';
  import { query } from '../../calls/query.svelte';
  import { capitalised, shortVersion } from '../../text/names';
  import { exactTime, shortDate } from '../../text/time';
  import Badge from '../../ui/Badge.svelte';
  import Loadable from '../../ui/Loadable.svelte';
  import Pager from '../../ui/Pager.svelte';
  import PathText from '../../ui/PathText.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import Time from '../../ui/Time.svelte';

  const PAGE = 8;
  const TONES = { gone: 'neutral', lost: 'danger', kept: 'success' } as const;

  const { plan, cleanup }: { plan: Plan; cleanup: CleanupDetail } = $props();

  let showFiles = $state(false);
  let offset = $state(0);
  const toDelete = query('maintenance.files', () =>
    showFiles ? { address: plan.table.address, plan, offset, limit: PAGE } : null,
  );

  const span = (from: string, to: string) => (from === to ? from : `${from} to ${to}`);
  const dates = ({ first, last }: VersionRun) =>
    first.timestamp && last.timestamp
      ? span(shortDate(first.timestamp), shortDate(last.timestamp))
      : '';
</script>

<div class="card stack spaced">
  <dl class="flow">
    <div>
      <dt class="caption">Frees</dt>
      <dd>{bytes(cleanup.bytes)}</dd>
    </div>
    <div>
      <dt class="caption">Deletes</dt>
      <dd>{plural(cleanup.files, 'file')}</dd>
    </div>
    <div>
      <dt class="caption">Cut-off</dt>
      <dd>{exactTime(cleanup.cutoff)}</dd>
    </div>
  </dl>
  {#if cleanup.versions.length > 0}
    <div class="meter" aria-hidden="true">
      {#each cleanup.versions as run, index (index)}
        <span data-tone={TONES[run.fate]} style:flex-grow={run.count}></span>
      {/each}
    </div>
    <Sheet
      label="What becomes of the history"
      items={cleanup.versions}
      headings={[
        'Afterwards',
        `${capitalised(cleanup.versionNoun)}s`,
        'Committed',
        { text: 'Count', isNumber: true },
      ]}
    >
      {#snippet row(run)}
        <td><Badge tone={TONES[run.fate]}>{FATE_LABELS[run.fate]}</Badge></td>
        <td class="mono" title={span(run.first.version, run.last.version)}>
          {span(shortVersion(run.first.version), shortVersion(run.last.version))}
        </td>
        <td class="muted">{dates(run)}</td>
        <td class="number">{count(run.count)}</td>
      {/snippet}
    </Sheet>
  {/if}
</div>
{#if cleanup.files > 0}
  <details bind:open={showFiles}>
    <summary><strong>Files</strong> <span class="muted">that will be deleted</span></summary>
    <Loadable task={toDelete} label="Listing the files">
      {#snippet children({ files, total })}
        <Sheet label="Files to delete" items={files} fixed>
          {#snippet row({ path, size, modified })}
            <td><PathText {path} /></td>
            <td class="number muted"><Time iso={modified} /></td>
            <td class="number">{bytes(size)}</td>
          {/snippet}
        </Sheet>
        <Pager bind:offset limit={PAGE} {total} />
      {/snippet}
    </Loadable>
  </details>
{/if}

<style>
  .card {
    padding: 9px 14px;
  }
  dl {
    gap: 6px 40px;
  }
  dd {
    font-size: 15px;
    font-weight: 600;
  }
  .meter {
    gap: 2px;
    height: 8px;
    border-radius: 4px;
    background: none;
  }
  .meter > span {
    min-width: 3px;
  }
  details td {
    vertical-align: middle;
  }
  details .number {
    width: 96px;
  }
</style>
