<!-- @component What a repair plan fixes, adopts, gives up and leaves. -->
<script lang="ts">
  import { rangesLabel, type RepairDetail } from '../../../src-main/contract/doctor';
  import { count, plural } from '../../../src-main/contract/text';
  import FileLines from './FileLines.svelte';
  import GradeBadge from './GradeBadge.svelte';

  const { repair }: { repair: RepairDetail } = $props();

  const { fixes, adopted, losses, remaining } = $derived(repair);
  const rowsText = (rows: number | null) =>
    rows === null ? `${count(rows)} rows` : plural(rows, 'row');
</script>

<FileLines
  title="Rows given up"
  isCounted
  items={losses}
  text={({ partition, ranges }) => [partition, rangesLabel(ranges)].filter(Boolean).join(' · ')}
>
  {#snippet aside({ rows })}<strong data-tone="danger" class="toned">
      {rowsText(rows)}
    </strong>{/snippet}
</FileLines>
<FileLines title="Repairs" items={fixes} text={({ summary }) => summary}>
  {#snippet aside({ grade })}<GradeBadge {grade} />{/snippet}
</FileLines>
<FileLines title="Files adopted" isCounted items={adopted} text={({ reason }) => reason}>
  {#snippet aside({ rows })}{rowsText(rows)}{/snippet}
</FileLines>
<FileLines title="Damage that remains" items={remaining} text={({ title }) => title}>
  {#snippet aside({ repairs: [best] })}
    {#if best}<GradeBadge grade={best.grade} />{/if}
  {/snippet}
</FileLines>
