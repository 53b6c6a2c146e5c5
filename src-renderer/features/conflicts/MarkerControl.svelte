<!-- @component Chooses the writers whose streaming markers a restore sets back. -->
<script lang="ts">
  import type { IntentOf } from '../../../src-main/contract/intents';
  import type { PlanItem } from '../../../src-main/contract/plans';
  import Popover from '../../ui/Popover.svelte';

  interface Props {
    intent: IntentOf<'restore'>;
    items: PlanItem[];
    onchange: (intent: IntentOf<'restore'>) => void;
  }
  const { intent, items, onchange }: Props = $props();

  const chosen = $derived(intent.resetMarker ?? []);
  // A marker that stays although its batches are undone has a note in the plan.
  const undone = $derived(
    items.filter(
      ({ topic, note, before, after }) => topic === 'streaming' && (note ?? before !== after),
    ),
  );
  const ids = $derived([...new Set([...chosen, ...undone.map(({ key }) => key)])].sort());

  function toggle(id: string): void {
    const next = chosen.includes(id) ? chosen.filter((one) => one !== id) : [...chosen, id];
    onchange({ ...intent, resetMarker: next.length > 0 ? next : undefined });
  }
</script>

{#if ids.length > 0 && intent.keepAfter === undefined}
  <Popover tip="Set streaming markers back">
    Markers{chosen.length > 0 ? ` (${chosen.length})` : ''}
    {#snippet panel()}
      <div class="lines markers">
        <p class="muted">
          The table skips a batch that it has a marker for. Set a writer’s marker back, and it may
          send the undone batches again.
        </p>
        {#each ids as id (id)}
          <label class="row">
            <input type="checkbox" checked={chosen.includes(id)} onchange={() => toggle(id)} />
            <code class="wrap">{id}</code>
          </label>
        {/each}
      </div>
    {/snippet}
  </Popover>
{/if}

<style>
  .markers {
    gap: 8px;
    width: 340px;
    padding: 12px;
    white-space: normal;
  }
</style>
