<script lang="ts">
  import type { Column } from '../../../src-main/contract/tables';
  import { shownType } from '../../../src-main/contract/type-names';
  import { oneLine } from '../../text/names';
  import Sheet from '../../ui/Sheet.svelte';

  const { columns }: { columns: Column[] } = $props();

  /** A nested type's parts get rows of their own. */
  const shortType = ({ type, declaredType, children }: Column) =>
    children?.length ? type.replace(/<.*/s, '') : (declaredType ?? shownType(type));

  function flattened(level: Column[], parents: string[]): { column: Column; path: string[] }[] {
    return level.flatMap((column) => {
      const path = [...parents, column.name];
      return [{ column, path }, ...flattened(column.children ?? [], path)];
    });
  }
</script>

<Sheet items={flattened(columns, [])} nameOf={({ path }) => path.join('.')} maxHeight="480px">
  {#snippet row({ column, path })}
    <td class="wrap" style:padding-left="{(path.length - 1) * 14}px" title={path.join('.')}>
      {oneLine(column.name)}{#if column.comment}<p class="muted">{column.comment}</p>{/if}
    </td>
    <td class="mono muted" title={shownType(column.type)}>{shortType(column)}</td>
    <td class="muted number">{column.nullable ? '' : 'not null'}</td>
  {/snippet}
</Sheet>
