<!-- @component The commit that last changed a row, beside that row. -->
<script lang="ts">
  import type { LastChange } from '../../../src-main/contract/tracing';
  import { getSession } from '../../state/session.svelte';
  import { oneLine, shortVersion } from '../../text/names';
  import { TriangleAlert } from '../../ui/icons';
  import Mark from '../../ui/Mark.svelte';
  import Time from '../../ui/Time.svelte';
  import { categoryLooks } from '../history/categories';
  import type { CommitFlags } from '../history/flags.svelte';

  const { change, flags }: { change: LastChange | undefined; flags: CommitFlags } = $props();

  const session = getSession();
</script>

{#if !change}
  <span class="note row grow"><span class="placeholder"></span></span>
{:else if !change.commit}
  <span class="note row grow" title="No commit that can be read gave the row its values.">
    <span class="truncate">Not in the retained history</span>
  </span>
{:else}
  {const { version, operation, writer, timestamp, category } = $derived(change.commit)}
  {const isFlagged = $derived(flags.at(version).length > 0)}
  <span
    class={['note row grow', { tinted: isFlagged }]}
    data-tone={isFlagged ? 'warning' : categoryLooks[category].tone}
    title={[
      `${oneLine(operation)}, ${session.name(version)}`,
      change.changed.length > 0 && `Changed ${oneLine(change.changed.join(', '))}`,
      !change.isCertain && 'A later commit, whose files are gone, may have changed it.',
    ]
      .filter(Boolean)
      .join('\n')}
  >
    <span class="version mono">{shortVersion(version)}{change.isCertain ? '' : '?'}</span>
    <span class={['truncate', isFlagged ? 'toned' : 'muted']}>{oneLine(writer ?? operation)}</span>
    {#if isFlagged}<Mark icon={TriangleAlert} label="Flagged" tone="warning" />{/if}
    <span class="grow"></span>
    <span class="when muted"><Time iso={timestamp} /></span>
  </span>
{/if}

<style>
  .note {
    gap: 5px;
    height: 100%;
    padding: 0 8px 0 7px;
    border-left: 3px solid color-mix(in srgb, var(--tone, transparent) 45%, transparent);
    font-size: 11px;
    --icon: 11px;
  }
  .tinted {
    border-left-color: var(--tone);
  }
  .version {
    flex: none;
    min-width: 2ch;
    color: var(--muted);
    text-align: right;
  }
  @container (width < 180px) {
    .when {
      display: none;
    }
  }
</style>
