<script lang="ts">
  import {
    differenceValues,
    type Difference,
    type Impact,
  } from '../../../src-main/contract/schema';
  import { capitalised, oneLine } from '../../text/names';
  import Badge from '../../ui/Badge.svelte';
  import { Check, TriangleAlert } from '../../ui/icons';
  import Sheet from '../../ui/Sheet.svelte';

  const { differences, label }: { differences: Difference[]; label: string } = $props();
</script>

{#snippet impact(value: Impact)}
  {const breaks = $derived(value === 'breaking')}
  <td>
    <Badge tone={breaks ? 'danger' : 'success'} icon={breaks ? TriangleAlert : Check}>
      {capitalised(value)}
    </Badge>
  </td>
{/snippet}

<Sheet
  {label}
  items={differences}
  matters={({ readers, writers }) => [readers, writers].includes('breaking')}
  headings={[
    { text: 'What', width: '22%' },
    { text: 'Change', width: '21%' },
    { text: 'Readers', width: '98px' },
    { text: 'Writers', width: '98px' },
    'Why',
  ]}
  fixed
>
  {#snippet row(difference)}
    {const { column, kind, readers, writers, reason } = $derived(difference)}
    <td class="wrap"><strong>{oneLine(column)}</strong></td>
    <td class="wrap">
      {capitalised(kind)}
      <code class="muted">
        {oneLine(differenceValues(difference))}
      </code>
    </td>
    {@render impact(readers)}
    {@render impact(writers)}
    <td class="muted">{reason}</td>
  {/snippet}
</Sheet>
