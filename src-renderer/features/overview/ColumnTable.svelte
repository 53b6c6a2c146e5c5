<script lang="ts">
  import type { Column } from '../../../src-main/contract/tables';
  import { oneLine } from '../../text/names';
  import { scrollable } from '../../ui/scrollable';

  const { columns }: { columns: Column[] } = $props();

  /** A nested type's parts get rows of their own. */
  const shortType = ({ type, children }: Column) =>
    children?.length ? type.replace(/<.*/s, '') : type;
</script>

{#snippet rows(level: Column[], depth: number)}
  {#each level as column, index (index)}
    <tr>
      <td class="wrap" style:padding-left="{depth * 14}px">
        {oneLine(column.name)}{#if column.comment}<p class="muted">{column.comment}</p>{/if}
      </td>
      <td class="mono muted" title={column.type}>{shortType(column)}</td>
      <td class="muted number">{column.nullable ? '' : 'not null'}</td>
    </tr>
    {@render rows(column.children ?? [], depth + 1)}
  {/each}
{/snippet}

<div class="scroll" {@attach scrollable}>
  <table class="sheet"><tbody>{@render rows(columns, 0)}</tbody></table>
</div>

<style>
  div {
    max-height: 480px;
  }
</style>
