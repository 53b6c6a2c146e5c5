<script lang="ts">
  import type { PartitionTotals } from '../../../src-main/contract/tables';
  import { bytes, count, partitionLabel } from '../../../src-main/contract/text';
  import { scrollable } from '../../ui/scrollable';

  const { partitions }: { partitions: PartitionTotals[] } = $props();

  const largest = $derived(Math.max(1, ...partitions.map((partition) => partition.bytes)));
</script>

<div class="scroll" {@attach scrollable}>
  <table class="sheet">
    <thead>
      <tr>
        <th>Partition</th><th class="number">Rows</th><th class="number">Files</th><th
          class="number"
        >
          Size
        </th><td></td>
      </tr>
    </thead>
    <tbody>
      {#each partitions as partition, index (index)}
        <tr>
          <td class="mono wrap">{partitionLabel(partition.values)}</td>
          <td class="number">{count(partition.rows)}</td>
          <td class="number">{count(partition.files)}</td>
          <td class="number">{bytes(partition.bytes)}</td>
          <td class="share"><span style:width="{(partition.bytes / largest) * 100}%"></span></td>
        </tr>
      {/each}
    </tbody>
  </table>
</div>

<style>
  div {
    max-height: 240px;
  }
  .share {
    width: 64px;
  }
  span {
    display: block;
    height: 6px;
    border-radius: 3px;
    background: var(--accent);
    opacity: 0.55;
  }
</style>
