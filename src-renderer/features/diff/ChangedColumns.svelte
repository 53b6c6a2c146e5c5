<!-- @component For each column, how many of a diff's changed rows differ in it. -->
<script lang="ts">
  import type { RowDiffPage } from '../../../src-main/contract/diff';
  import { count, plural } from '../../../src-main/contract/text';
  import { oneLine } from '../../text/names';
  import { scrollable } from '../../ui/scrollable';

  const { page }: { page: RowDiffPage } = $props();

  const changed = $derived(
    page.after.columns
      .map(({ name }, index) => ({ name, cells: page.changedCells[index] ?? 0 }))
      .filter(({ cells }) => cells > 0)
      .sort((a, b) => b.cells - a.cells),
  );
</script>

{#if changed.length > 0}
  <div class="counts flow ruled" role="group" aria-label="Changed cells" {@attach scrollable}>
    <span class="caption">Changed cells</span>
    {#each changed as { name, cells } (name)}
      <span class="row" title="In {count(cells)} of {plural(page.counts.changed, 'changed row')}">
        <span class="name mono truncate">{oneLine(name)}</span>
        <span class="meter" data-tone="warning">
          <span style:width="{(100 * cells) / page.counts.changed}%"></span>
        </span>
        <strong class="number small">{count(cells)}</strong>
      </span>
    {/each}
  </div>
{/if}

<style>
  .counts {
    align-items: center;
    gap: 3px 18px;
    max-height: 52px;
    padding: 5px 12px;
    overflow: auto;
  }
  .name {
    max-width: 180px;
  }
  .meter {
    flex: 0 0 40px;
    width: 40px;
    height: 5px;
  }
  .meter > span {
    min-width: 2px;
  }
</style>
