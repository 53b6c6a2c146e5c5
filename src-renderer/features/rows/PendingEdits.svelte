<script lang="ts">
  import type { RowIntent } from '../../../src-main/contract/row-changes';
  import { plural } from '../../../src-main/contract/text';
  import Button from '../../ui/Button.svelte';
  import PlanDialog from '../plan/PlanDialog.svelte';
  import { getSession } from '../table/session.svelte';
  import type { CellEdits } from './cell-edits.svelte';

  const { edits }: { edits: CellEdits } = $props();

  const { address } = getSession();
  let intent = $state.raw<RowIntent | null>(null);

  function done(): void {
    edits.clear();
    intent = null;
  }
</script>

{#if edits.rows > 0}
  <div class="pending row" data-tone="warning" role="region" aria-label="Pending edits">
    <span class="grow truncate">
      <strong>{plural(edits.cells, 'cell')} edited</strong> in {plural(edits.rows, 'row')}. The
      table has not changed.
    </span>
    <Button onclick={() => edits.clear()}>Discard</Button>
    <Button variant="primary" onclick={() => (intent = edits.intent)}>Review edits…</Button>
  </div>
{/if}
{#each intent ? [{ address, intent }] : [] as source (source.intent)}
  <PlanDialog {source} onclose={() => (intent = null)} ondone={done} />
{/each}

<style>
  .pending {
    flex: none;
    gap: 8px;
    padding: 6px 12px;
    border-top: 1px solid var(--border);
    background: var(--tint);
  }
</style>
