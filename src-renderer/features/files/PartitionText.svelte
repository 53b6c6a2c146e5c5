<!-- @component A partition that shortens its field names first, since the values tell files apart. -->
<script lang="ts">
  import type { PartitionValue } from '../../../src-main/contract/tables';
  import { partitionLabel } from '../../../src-main/contract/text';
  import { oneLine } from '../../text/names';

  const { values }: { values: PartitionValue[] } = $props();
</script>

<span class="partition mono muted" title={partitionLabel(values)}>
  {#each values as { name, value }, index (index)}
    <span class="name truncate">{oneLine(name)}</span><span class="value truncate">
      ={oneLine(value ?? 'NULL')}{index < values.length - 1 ? ', ' : ''}
    </span>
  {/each}
</span>

<style>
  .partition {
    display: flex;
    overflow: hidden;
  }
  .name {
    flex: 1 1 0;
    min-width: 2ch;
    max-width: max-content;
  }
  .value {
    white-space: pre;
  }
</style>
