<!-- @component Rows of a choice's table: a sample of the rows on which its histories disagree. -->
<script lang="ts">
  import type { History } from '../../../src-main/contract/doctor';
  import { copiesText, disputeText } from '../../../src-main/contract/doctor-text';
  import type { Input } from '../../../src-main/contract/methods';
  import { plural } from '../../../src-main/contract/text';
  import { query } from '../../calls/query.svelte';
  import { capitalised, oneLine } from '../../text/names';
  import Badge from '../../ui/Badge.svelte';
  import ErrorBanner from '../../ui/ErrorBanner.svelte';
  import { Check, Copy, Minus } from '../../ui/icons';
  import { scrollable } from '../../ui/scrollable';
  import CellText from '../grid/CellText.svelte';

  const { histories, search }: { histories: History[]; search: Input<'doctor.table'> } = $props();

  const MOST_COLUMNS = 50;
  const disputed = query('doctor.disputedRows', () =>
    histories[0] ? { ...search, history: histories[0].name } : null,
  );

  function lookOf(copies: number) {
    if (copies === 0) return { tone: 'neutral', icon: Minus } as const;
    return copies === 1
      ? ({ tone: 'success', icon: Check } as const)
      : ({ tone: 'warning', icon: Copy } as const);
  }
</script>

<tbody aria-label="Rows that tell them apart">
  <tr class="part">
    <th scope="rowgroup">
      <span class="caption">Rows that tell them apart</span>
      {#if disputed.error}
        <ErrorBanner error={disputed.error} tone="warning" inset />
      {:else}
        <span class="note small muted" role="status">
          {disputed.value ? disputeText(disputed.value) : 'Comparing…'}
        </span>
      {/if}
    </th>
    {#each histories as { name } (name)}<td class="lane"></td>{/each}
  </tr>
  {#each disputed.value?.groups ?? [] as { copies, rows, sample }, group (group)}
    {const columns = $derived(disputed.value?.columns.slice(0, MOST_COLUMNS) ?? [])}
    <tr>
      <td>
        <div class="sample box nowrap" {@attach scrollable}>
          <table class="sheet mono" aria-label="Sample of {plural(rows, 'row')}">
            <thead>
              <tr>
                {#each columns as name, column (column)}<th scope="col">{oneLine(name)}</th>{/each}
              </tr>
            </thead>
            <tbody>
              {#each sample as cells, index (index)}
                <tr>
                  {#each columns.keys() as column (column)}
                    <td><CellText cell={cells[column]} /></td>
                  {/each}
                </tr>
              {/each}
            </tbody>
          </table>
        </div>
      </td>
      {#each copies as held, index (index)}
        <td class="lane">
          <p class="row spaced">
            <Badge {...lookOf(held)}>{capitalised(copiesText(held))}</Badge>
            <span class="muted">
              {plural(rows, 'row')}{rows > sample.length ? ' like these' : ''}
            </span>
          </p>
        </td>
      {/each}
    </tr>
  {/each}
</tbody>

<style>
  .note {
    margin-left: 6px;
    font-weight: 400;
  }
  .sample {
    margin-bottom: 12px;
    padding: 0 10px;
    overflow-x: auto;
  }
  p {
    margin-top: 4px;
  }
</style>
