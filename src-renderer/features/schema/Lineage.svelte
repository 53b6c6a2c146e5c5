<!-- @component Each column's history, as a bar across the table's schemas that breaks where it changed. -->
<script lang="ts">
  import type {
    ColumnLineage,
    ColumnState,
    SchemaHistory,
  } from '../../../src-main/contract/schema';
  import { shownType } from '../../../src-main/contract/type-names';
  import { oneLine } from '../../text/names';
  import { clamp } from '../../text/numbers';
  import Button from '../../ui/Button.svelte';
  import Capped from '../../ui/Capped.svelte';
  import { RotateCcw } from '../../ui/icons';
  import { scrollable } from '../../ui/scrollable';
  import type { Tone } from '../../ui/types';

  const {
    history,
    onrestore,
  }: { history: SchemaHistory; onrestore: (column: ColumnLineage) => void } = $props();

  interface Stretch {
    span: number;
    text: string;
    /** Undefined where the column did not exist. */
    tone: Tone | undefined;
  }

  const textOf = (state: ColumnState | null | undefined) =>
    state ? `${state.name}  ${shownType(state.type)}${state.nullable ? '' : ' not null'}` : '';

  function stretchesOf({ states }: ColumnLineage): Stretch[] {
    const stretches: Stretch[] = [];
    states.forEach((state, step) => {
      const [last, earlier] = [stretches.at(-1), states[step - 1]];
      if (last && textOf(state) === textOf(earlier)) last.span++;
      else if (!state) stretches.push({ span: 1, text: earlier ? 'dropped' : '', tone: undefined });
      else {
        const tone = step === 0 ? 'neutral' : earlier ? 'warning' : 'success';
        stretches.push({ span: 1, text: textOf(state), tone });
      }
    });
    return stretches;
  }

  /** In pixels. The names' column grows with them, up to a point. */
  const nameWidth = $derived(
    clamp(
      history.columns.reduce((most, { path }) => Math.max(most, path.join('.').length), 0) * 7,
      146,
      216,
    ),
  );
  const actionWidth = $derived(history.columns.some(({ canRestore }) => canRestore) ? 108 : 0);

  function showNewest(frame: HTMLElement): () => void {
    const observer = new ResizeObserver(() => (frame.scrollLeft = frame.scrollWidth));
    observer.observe(frame);
    return () => observer.disconnect();
  }
</script>

<Capped
  items={history.columns}
  matters={({ canRestore }) => canRestore}
  nameOf={({ path }) => path.join('.')}
>
  {#snippet children(shown)}
    <div class="frame" {@attach scrollable} {@attach showNewest}>
      <table
        aria-label="Column lineage"
        style:--names="{nameWidth}px"
        style:min-width="{nameWidth + 36 + actionWidth + history.steps.length * 110}px"
      >
        <thead>
          <tr>
            <th scope="col" style:width="{nameWidth}px">Column</th>
            <th scope="col" style:width="36px">Id</th>
            {#each history.steps as { label }, step (step)}<th scope="col">{label}</th>{/each}
            <th scope="col" aria-label="Actions" style:width="{actionWidth}px"></th>
          </tr>
        </thead>
        <tbody>
          {#each shown as column (JSON.stringify(column.ids))}
            {const name = $derived(oneLine(column.path.join('.')))}
            <tr>
              <th scope="row" class={['truncate', { struck: column.isDropped }]} title={name}>
                {name}
              </th>
              <td class="mono muted">{column.fieldId}</td>
              {#each stretchesOf(column) as { span, text, tone }, place (place)}
                <td colspan={span}>
                  <p
                    class={['truncate mono', tone ? 'bar tinted' : 'absent']}
                    data-tone={tone}
                    title={text}
                  >
                    <span>{oneLine(text)}</span>
                  </p>
                </td>
              {/each}
              <td>
                {#if column.canRestore}
                  <Button
                    icon={RotateCcw}
                    aria-label="Bring back {name}"
                    onclick={() => onrestore(column)}
                  >
                    Bring back
                  </Button>
                {/if}
              </td>
            </tr>
          {/each}
        </tbody>
      </table>
    </div>
  {/snippet}
</Capped>

<style>
  .frame {
    overflow-x: auto;
  }
  table {
    width: 100%;
    border-collapse: collapse;
    table-layout: fixed;
  }
  th,
  td {
    height: 27px;
    padding: 0 3px 0 0;
    font-weight: 500;
    text-align: left;
  }
  thead th {
    color: var(--muted);
    font-size: 11px;
  }
  th:first-child {
    position: sticky;
    left: 0;
    z-index: 1;
    background: var(--surface);
  }
  p {
    padding: 2px 8px;
    overflow: clip;
    white-space: pre;
  }
  /* A label stays beside the column names while its bar scrolls under them. */
  p > span {
    position: sticky;
    left: calc(var(--names) + 8px);
    display: inline-block;
  }
  .bar {
    border-left: 2px solid var(--tone);
    border-radius: 0 4px 4px 0;
  }
  .absent {
    color: var(--danger);
  }
</style>
