<!-- @component What a plan reads and writes, and some of its rows before and after. -->
<script lang="ts">
  import { bytes, count } from '../../../src-main/contract/text';
  import { changedCells, sampleLayout, type PlanWork } from '../../../src-main/contract/work';
  import { oneLine } from '../../text/names';
  import Capped from '../../ui/Capped.svelte';
  import { scrollable } from '../../ui/scrollable';
  import Section from '../../ui/Section.svelte';
  import CellText from '../grid/CellText.svelte';
  import { changeLooks } from '../grid/looks';

  const { work }: { work: PlanWork } = $props();

  const { sample, counts, readBytes, writeBytes } = $derived(work);
  const total = $derived(
    counts.removed === null ? null : counts.added + counts.changed + counts.removed,
  );
  const layout = $derived(sampleLayout(sample));
  const changedColumns = $derived(new Set(sample.rows.flatMap(changedCells)));
  const shown = $derived(count(sample.rows.length));
</script>

<p class="muted">
  Reads up to {bytes(readBytes)}, and writes {writeBytes === 0
    ? 'no data'
    : `about ${bytes(writeBytes)}`}.
</p>
{#if sample.rows.length > 0}
  <Section title="Sample rows" detail={total === null ? shown : `${shown} of ${count(total)}`}>
    {#if layout.changed.length > 0}
      <p class="wrap">
        <span class="muted">Changed in these rows:</span>
        <span class="mono">{layout.changed.map(oneLine).join(', ')}</span>
      </p>
    {/if}
    <Capped items={layout.order} matters={(column) => changedColumns.has(column)}>
      {#snippet children(columns)}
        <div class="sample box nowrap" {@attach scrollable}>
          <table class="sheet mono" aria-label="Sample rows">
            <thead>
              <tr>
                <th scope="col" aria-label="Change"></th>
                {#each columns as column (column)}<th scope="col">
                    {oneLine(sample.columns[column] ?? '')}
                  </th>{/each}
              </tr>
            </thead>
            <tbody>
              {#each sample.rows as row, index (index)}
                {const look = $derived(changeLooks[row.kind])}
                {const changed = $derived(changedCells(row))}
                {const cells = $derived(row.after ?? row.before ?? [])}
                <tr data-tone={look.tone} class={{ tinted: row.kind !== 'changed' }}>
                  <td class="sign" aria-label={row.kind}>{look.sign}</td>
                  {#each columns as column (column)}
                    {const cell = $derived(cells[column])}
                    <td>
                      {#if changed.includes(column)}
                        <del data-tone="danger"><CellText cell={row.before?.[column]} /></del>
                        <span class="muted">→</span>
                        <mark data-tone="success"><CellText {cell} /></mark>
                      {:else}<CellText {cell} />{/if}
                    </td>
                  {/each}
                </tr>
              {/each}
            </tbody>
          </table>
        </div>
      {/snippet}
    </Capped>
  </Section>
{/if}

<style>
  .sample {
    position: relative;
    max-height: 230px;
    overflow: auto;
  }
  .sheet :is(th, td):is(:first-child, :last-child) {
    padding-right: 8px;
  }
  .sheet .sign {
    position: sticky;
    left: 0;
    width: 0;
    padding-left: 8px;
    background: linear-gradient(var(--tint) 0 0), var(--surface);
    color: var(--tone);
    font-weight: 600;
  }
  .sheet :is(th, td):nth-child(2) {
    padding-left: 8px;
  }
</style>
