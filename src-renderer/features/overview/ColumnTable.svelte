<script lang="ts">
  import type { Column } from '../../../src-main/contract/tables';
  import { oneLine } from '../../text/names';
  import Capped from '../../ui/Capped.svelte';
  import { scrollable } from '../../ui/scrollable';

  const { columns }: { columns: Column[] } = $props();

  /** A nested type's parts get rows of their own. */
  const shortType = ({ type, children }: Column) =>
    children?.length ? type.replace(/<.*/s, '') : type;

  function flattened(level: Column[], parents: string[]): { column: Column; path: string[] }[] {
    return level.flatMap((column) => {
      const path = [...parents, column.name];
      return [{ column, path }, ...flattened(column.children ?? [], path)];
    });
  }
</script>

<Capped items={flattened(columns, [])} nameOf={({ path }) => path.join('.')}>
  {#snippet children(shown)}
    <div class="scroll" {@attach scrollable}>
      <table class="sheet">
        <tbody>
          {#each shown as { column, path }, index (index)}
            <tr>
              <td
                class="wrap"
                style:padding-left="{(path.length - 1) * 14}px"
                title={path.join('.')}
              >
                {oneLine(column.name)}{#if column.comment}<p class="muted">{column.comment}</p>{/if}
              </td>
              <td class="mono muted" title={column.type}>{shortType(column)}</td>
              <td class="muted number">{column.nullable ? '' : 'not null'}</td>
            </tr>
          {/each}
        </tbody>
      </table>
    </div>
  {/snippet}
</Capped>

<style>
  div {
    max-height: 480px;
  }
</style>
