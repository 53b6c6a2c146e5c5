<script lang="ts">
  import type { CheckedEdit } from '../../../src-main/contract/schema';
  import type { SchemaEdit } from '../../../src-main/contract/schema-edits';
  import { getSession } from '../../state/session.svelte';
  import { zoneOf } from '../../state/time-zone';
  import { workspace } from '../../state/workspace.svelte';
  import { oneLine } from '../../text/names';
  import Badge from '../../ui/Badge.svelte';
  import Button from '../../ui/Button.svelte';
  import HintText from '../../ui/HintText.svelte';
  import { X } from '../../ui/icons';
  import Sheet from '../../ui/Sheet.svelte';
  import { lookOf } from './looks';

  const {
    checked,
    onreplace,
  }: { checked: CheckedEdit; onreplace: (edit: SchemaEdit | null) => void } = $props();

  const { clause, reason, wayForward, notes, evidence, collision, awaitsData } = $derived(checked);
  const { address } = getSession();
  const look = $derived(lookOf([checked]));
</script>

{#snippet sheet(label: string, headings: string[], rows: (string | null)[][], absent: string)}
  <div class="samples box mono">
    <Sheet {label} items={rows} headings={headings.map(oneLine)} wide>
      {#snippet row(cells)}
        {#each cells as cell, place (place)}
          <td>
            {#if cell === null}<i class="muted">{absent}</i>{:else}{oneLine(cell)}{/if}
          </td>
        {/each}
      {/snippet}
    </Sheet>
  </div>
{/snippet}

<li class="lines" data-tone={look?.tone}>
  <div class="row">
    {#if look}<Badge tone={look.tone} icon={look.icon}>{look.label}</Badge>{/if}
    <span class="grow"></span>
    <Button icon={X} tip="Take this edit back" onclick={() => onreplace(null)} />
  </div>
  <code class="wrap">{clause}</code>
  <p class="wrap">
    {awaitsData && checked.verdict !== 'refused' ? 'Its verdict depends on the data.' : reason}
  </p>
  {#if evidence && evidence.samples.rows.length > 0}
    {@render sheet('Sample rows', evidence.samples.columns, evidence.samples.rows, 'null')}
  {/if}
  {#if collision}
    {const { base, theirs, ours, override } = $derived(collision)}
    {@render sheet('Collision', ['Base', 'Theirs', 'Yours'], [[base, theirs, ours]], 'none')}
    <div class="row">
      <Button onclick={() => onreplace(null)}>Keep theirs</Button>
      {#if override}<Button onclick={() => onreplace(override)}>Use mine</Button>{/if}
    </div>
  {:else if checked.choices}
    {#each checked.choices as { label, edit } (label)}
      <div class="row">
        <span class="grow wrap">{oneLine(label)}</span>
        <Button aria-label="Choose {label}" onclick={() => onreplace(edit)}>Choose</Button>
      </div>
    {/each}
  {:else if wayForward && !awaitsData}
    <p class="wrap muted"><HintText of={{ hint: wayForward, hintParts: checked.hintParts }} /></p>
    {#if checked.verdict === 'rewrite' && checked.edit.op === 'retype'}
      {const { column, type } = $derived(checked.edit)}
      <div>
        <Button
          onclick={() =>
            workspace.review(address, { kind: 'rewrite-column', column, type, ...zoneOf(address) })}
        >
          Review rewrite…
        </Button>
      </div>
    {/if}
  {/if}
  {#each notes as { message }, place (place)}<p class="wrap muted">{message}</p>{/each}
</li>

<style>
  li {
    gap: 5px;
    padding: 5px 8px 10px 12px;
    border-bottom: 1px solid var(--border-soft);
    box-shadow: inset 2px 0 var(--tone);
  }
  code {
    font-weight: 600;
  }
  .samples {
    padding: 0 8px;
    background: var(--panel);
  }
</style>
