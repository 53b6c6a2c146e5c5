<!-- @component What one change does in one partition: a square for each file, and the same in words. -->
<script lang="ts">
  import type { PartitionUse } from '../../../src-main/contract/conflicts';
  import { count } from '../../../src-main/contract/text';

  const { use }: { use: PartitionUse | undefined } = $props();

  const MOST_SQUARES = 4;
  const KINDS = [
    { side: 'read', word: 'reads', tone: 'accent' },
    { side: 'removed', word: 'removes', tone: 'danger' },
    { side: 'marked', word: 'marks rows in', tone: 'warning' },
    { side: 'added', word: 'adds', tone: 'success' },
  ] as const;
</script>

<span class="marks flow">
  {#each KINDS as { side, word, tone } (side)}
    {#if use && use[side] > 0}
      <span class="kind" data-tone={tone}>
        {#each { length: Math.min(use[side], MOST_SQUARES) }}<i class={side}></i>{/each}
        <span>{side === 'removed' && use.added > 0 ? 'replaces' : word} {count(use[side])}</span>
      </span>
    {/if}
  {/each}
  {#if !use}<span class="muted" role="img" aria-label="Nothing">—</span>{/if}
</span>

<style>
  .marks {
    gap: 1px 10px;
  }
  .kind {
    display: inline-flex;
    align-items: center;
    gap: 2px;
    white-space: nowrap;
  }
  .kind > span {
    margin-left: 2px;
  }
  i {
    width: 7px;
    height: 10px;
    border: 1.5px solid var(--tone);
    border-radius: 2px;
    background: var(--tone);
  }
  .read {
    background: none;
  }
</style>
