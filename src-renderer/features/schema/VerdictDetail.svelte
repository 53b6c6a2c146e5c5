<!-- @component Why an edit has its verdict, and the way forward. -->
<script lang="ts">
  import type { CheckedEdit } from '../../../src-main/contract/schema';
  import type { SchemaEdit } from '../../../src-main/contract/schema-edits';
  import type { TableAddress } from '../../../src-main/contract/tables';
  import { zoned } from '../../state/time-zone';
  import { workspace } from '../../state/workspace.svelte';
  import { oneLine } from '../../text/names';
  import Button from '../../ui/Button.svelte';
  import HintText from '../../ui/HintText.svelte';
  import Sheet from '../../ui/Sheet.svelte';

  interface Props {
    checked: CheckedEdit;
    address: TableAddress;
    /** The one in which the edit was checked. */
    timeZone: string | undefined;
    /** Absent for an edit that is in a file. */
    onreplace?: (edit: SchemaEdit | null) => void;
  }
  const { checked, address, timeZone, onreplace }: Props = $props();

  const { reason, wayForward, notes, evidence, collision, awaitsData } = $derived(checked);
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

<p class="wrap">
  {awaitsData && checked.verdict !== 'refused' ? 'Its verdict depends on the data.' : reason}
</p>
{#if evidence && evidence.samples.rows.length > 0}
  {@render sheet('Sample rows', evidence.samples.columns, evidence.samples.rows, 'NULL')}
{/if}
{#if collision && onreplace}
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
      {#if onreplace}<Button aria-label="Choose {label}" onclick={() => onreplace(edit)}>
          Choose
        </Button>{/if}
    </div>
  {/each}
{/if}
{#if wayForward && !awaitsData && !(onreplace && (collision ?? checked.choices))}
  <p class="wrap muted"><HintText of={{ hint: wayForward, hintParts: checked.hintParts }} /></p>
  {#if checked.verdict === 'rewrite' && checked.edit.op === 'retype'}
    {const { column, type } = $derived(checked.edit)}
    <div>
      <Button
        onclick={() =>
          workspace.review(address, { kind: 'rewrite-column', column, type, ...zoned(timeZone) })}
      >
        Review rewrite…
      </Button>
    </div>
  {/if}
{/if}
{#each notes as { message }, place (place)}<p class="wrap muted">{message}</p>{/each}

<style>
  .samples {
    padding: 0 8px;
    background: var(--panel);
  }
  /* The offending column comes last, and long names would push it out of sight. */
  .samples :global(th:not(:last-child)) {
    max-width: 96px;
    overflow: hidden;
    text-overflow: ellipsis;
  }
</style>
