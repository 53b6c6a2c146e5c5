<!-- @component A column before and after a migration, above the problems that it causes in queries. -->
<script lang="ts">
  import type { CheckedEdit, ColumnState } from '../../../src-main/contract/schema';
  import { shownType } from '../../../src-main/contract/type-names';
  import { oneLine } from '../../text/names';
  import Capped from '../../ui/Capped.svelte';
  import Twisty from '../../ui/Twisty.svelte';
  import { typed } from '../schema/edit-list';
  import EditRow from '../schema/EditRow.svelte';
  import type { ColumnTreeRow } from '../schema/tree-rows';
  import type { PlacedProblem } from './problems';
  import QueryProblemNote from './QueryProblemNote.svelte';
  import { harmLook } from './verdicts';

  interface Props {
    row: ColumnTreeRow;
    /** All of the table's. */
    edits: CheckedEdit[];
    /** Of the first statement that edits it. */
    line: number | undefined;
    problems: PlacedProblem[];
    isOpen: boolean;
    ontoggle: () => void;
    onshow: (line: number) => void;
  }
  const { row, edits, line, problems, isOpen, ontoggle, onshow }: Props = $props();

  const { column, depth, verdicts } = $derived(row);
  const { saved, container, isDropped } = $derived(column);
  const isHeldBack = $derived(verdicts.some(({ verdict }) => /refused|rewrite/.test(verdict)));
  /** An edit that does not pass is shown as the script asks for it. */
  const after = $derived(
    isHeldBack
      ? typed(
          edits.map(({ edit }) => edit),
          column,
        )
      : column,
  );
  const differs = (cell: keyof ColumnState) =>
    verdicts.length > 0 &&
    !(cell === 'type' && container && saved) &&
    after[cell] !== saved?.[cell];
</script>

{#snippet cells(state: ColumnState, isNew: (cell: keyof ColumnState) => boolean)}
  <span
    class={['name truncate', { changed: isNew('name'), muted: !column.isNamed }]}
    title={state.name}
  >
    {oneLine(state.name)}
  </span>
  <code class={['truncate', isNew('type') ? 'changed' : 'muted']} title={state.type}>
    {oneLine(container ? shownType(container) : state.type)}
  </code>
  {#if !state.nullable || (saved && isNew('nullable'))}
    <span class={['note small truncate', isNew('nullable') ? 'changed' : 'muted']}>
      {state.nullable ? 'nullable' : 'not null'}
    </span>
  {/if}
  {#if state.default !== undefined || isNew('default')}
    <code class={['note truncate', isNew('default') ? 'changed' : 'muted']} title={state.default}>
      {state.default === undefined ? 'no default' : `default ${oneLine(state.default)}`}
    </code>
  {/if}
  {#if isNew('comment') && (saved ?? state.comment)}
    <i class="note small truncate toned" title={state.comment}>
      {oneLine(state.comment) || 'no comment'}
    </i>
  {/if}
{/snippet}

<EditRow {verdicts} isDropped={false} instead={isHeldBack ? undefined : harmLook(problems)}>
  <td>
    <div class="side row">
      {#if container && !isDropped}
        <button
          type="button"
          class="row"
          aria-label="Parts of {column.path.join('.')}"
          aria-expanded={isOpen}
          onclick={ontoggle}
        >
          <Twisty {depth} open={isOpen} />
        </button>
      {:else}<Twisty {depth} open={undefined} />{/if}
      {#if saved}{@render cells(saved, () => false)}{:else}<i class="muted">absent</i>{/if}
    </div>
  </td>
  <td>
    <div
      class={['side row', { muted: verdicts.length === 0 }]}
      style:padding-left="{7 + depth * 14}px"
    >
      {#if isDropped}<i class="changed">dropped</i>{:else}{@render cells(after, differs)}{/if}
      {#if verdicts.some(({ edit, changes }) => changes && edit.op === 'move')}
        <i class="changed small">moved</i>
      {/if}
    </div>
  </td>
  {#snippet actions()}
    {#if line !== undefined}
      <button
        type="button"
        class="link mono"
        aria-label="Show line {line}"
        title="Show line {line}"
        onclick={() => onshow(line)}
      >
        :{line}
      </button>
    {/if}
  {/snippet}
</EditRow>
{#if problems.length > 0}
  <tr>
    <td colspan="4" class="problems" style:padding-left="{24 + depth * 14}px">
      <div class="lines">
        <Capped items={problems} page={5}>
          {#snippet children(shown)}
            {#each shown as placed, index (index)}<QueryProblemNote {placed} />{/each}
          {/snippet}
        </Capped>
      </div>
    </td>
  </tr>
{/if}

<style>
  .side > :is(.name, code, .note, i) {
    align-self: baseline;
  }
  .side {
    padding-left: 4px;
    overflow: hidden;
  }
  .name {
    flex: none;
    max-width: 88%;
  }
  .note {
    flex-shrink: 100;
  }
  @container (width < 480px) {
    .note.muted {
      display: none;
    }
  }
  .changed {
    color: var(--tone);
    font-weight: 600;
  }
  .problems {
    padding: 7px 10px 8px;
    border-bottom: 1px solid var(--border-soft);
  }
</style>
