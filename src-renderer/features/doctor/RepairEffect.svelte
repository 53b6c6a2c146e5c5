<!-- @component What a repair plan fixes, adopts, gives up and leaves. -->
<script lang="ts">
  import { rangesLabel, type RepairDetail } from '../../../src-main/contract/doctor';
  import { count, plural } from '../../../src-main/contract/text';
  import Section from '../../ui/Section.svelte';
  import FileLines from './FileLines.svelte';
  import GradeBadge from './GradeBadge.svelte';

  const { repair }: { repair: RepairDetail } = $props();

  const { fixes, adopted, losses, remaining } = $derived(repair);
  const rowsText = (rows: number | null) =>
    rows === null ? `${count(rows)} rows` : plural(rows, 'row');
</script>

{#if losses.length > 0}
  <Section title="Rows given up" detail={plural(losses.length, 'file')}>
    <FileLines
      items={losses}
      text={({ partition, ranges }) => [partition, rangesLabel(ranges)].filter(Boolean).join(' · ')}
    >
      {#snippet aside({ rows })}<strong data-tone="danger" class="toned">
          {rowsText(rows)}
        </strong>{/snippet}
    </FileLines>
  </Section>
{/if}
{#if fixes.length > 0}
  <Section title="Repairs">
    <FileLines items={fixes} text={({ summary }) => summary}>
      {#snippet aside({ grade })}<GradeBadge {grade} />{/snippet}
    </FileLines>
  </Section>
{/if}
{#if adopted.length > 0}
  <Section title="Files adopted" detail={plural(adopted.length, 'file')}>
    <FileLines items={adopted} text={({ reason }) => reason}>
      {#snippet aside({ rows })}{rowsText(rows)}{/snippet}
    </FileLines>
  </Section>
{/if}
{#if remaining.length > 0}
  <Section title="Damage that remains">
    <FileLines items={remaining} text={({ title }) => title}>
      {#snippet aside({ repairs: [best] })}
        {#if best}<GradeBadge grade={best.grade} />{/if}
      {/snippet}
    </FileLines>
  </Section>
{/if}
