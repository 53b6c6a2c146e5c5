<script lang="ts">
  import type { PartitionTotals } from '../../../src-main/contract/tables';
  import { bytes, count, partitionLabel } from '../../../src-main/contract/text';
  import Sheet from '../../ui/Sheet.svelte';

  const { partitions }: { partitions: PartitionTotals[] } = $props();

  const figures = ['Rows', 'Files', 'Size'].map((text) => ({ text, isNumber: true }));
  const headings = ['Partition', ...figures, { width: '64px' }];
  const largest = $derived(Math.max(1, ...partitions.map((partition) => partition.bytes)));
</script>

<Sheet items={partitions} {headings} maxHeight="240px">
  {#snippet row(partition)}
    <td class="mono wrap">{partitionLabel(partition.values)}</td>
    <td class="number">{count(partition.rows)}</td>
    <td class="number">{count(partition.files)}</td>
    <td class="number">{bytes(partition.bytes)}</td>
    <td><span style:width="{(partition.bytes / largest) * 100}%"></span></td>
  {/snippet}
</Sheet>

<style>
  span {
    display: block;
    height: 6px;
    border-radius: 3px;
    background: var(--accent);
    opacity: 0.55;
  }
</style>
