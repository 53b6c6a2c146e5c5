<script lang="ts">
  import { tick } from 'svelte';
  import type { ColumnState, DraftColumn } from '../../../src-main/contract/schema';
  import { shownType } from '../../../src-main/contract/type-names';
  import Badge from '../../ui/Badge.svelte';
  import Button from '../../ui/Button.svelte';
  import Menu from '../../ui/Menu.svelte';
  import Twisty from '../../ui/Twisty.svelte';
  import { ArrowDown, ArrowUp, Ellipsis, KeyRound, Minus, Plus, Undo2 } from '../../ui/icons';
  import type { MenuEntry } from '../../ui/types';
  import EditCell from './EditCell.svelte';
  import EditRow from './EditRow.svelte';
  import type { SchemaDraftState } from './draft.svelte';
  import {
    typed,
    withCell,
    withDrop,
    withLaterDefault,
    withMove,
    withoutEditsOf,
    type EditableCell,
  } from './edit-list';
  import type { ColumnTreeRow } from './tree-rows';

  interface Props {
    draft: SchemaDraftState;
    row: ColumnTreeRow;
    isOpen: boolean;
    ontoggle: () => void;
    onadd: (parent: DraftColumn) => void;
  }

  const { draft, row, isOpen, ontoggle, onadd }: Props = $props();

  const listId = $props.id();
  const { column, siblings, verdicts } = $derived(row);
  const { saved, addedBy, isDropped } = $derived(column);
  const shown = $derived(typed(draft.edits, column));
  const isAdded = $derived(draft.edits[addedBy ?? -1]?.op === 'add');
  /** The parts of a new column are written in its type, and a restored column is as it was. */
  const isFixed = $derived(isDropped || !(saved ?? isAdded));
  const title = $derived(
    saved ? [...column.path.slice(0, -1), saved.name].join('.') : 'the new column',
  );
  const suggestions = $derived(saved ? column.widenings : (draft.check?.types ?? []));
  const place = $derived(siblings.indexOf(column));
  const isOwn = $derived(column.isNamed && (saved !== null || addedBy !== null));

  function set<C extends EditableCell>(cell: C, value: ColumnState[C]): void {
    draft.change(withCell(draft.edits, column, cell, value), `${row.key} ${cell}`);
  }

  function setDefault(text: string): void {
    const value = text.trim() === '' ? undefined : text;
    if (!isAdded || draft.check?.hasInitialDefaults) set('default', value);
    else draft.change(withLaterDefault(draft.edits, column, value), `${row.key} default`);
  }

  const canMove = (by: number) => isOwn && place >= 0 && siblings[place + by] !== undefined;

  function move(by: 1 | -1): void {
    if (!canMove(by)) return;
    draft.change(withMove(draft.edits, column, siblings[by > 0 ? place + 1 : place - 2] ?? null));
  }

  let focused: HTMLElement | null = null;

  function onkeydown(event: KeyboardEvent): void {
    if (!event.altKey || !['ArrowUp', 'ArrowDown'].includes(event.key)) return;
    event.preventDefault();
    focused = event.target as HTMLElement;
    move(event.key === 'ArrowUp' ? -1 : 1);
  }

  // A row that moves in the document loses the focus.
  $effect(() => {
    if (place < 0 || !focused) return;
    const target = focused;
    focused = null;
    void tick().then(() => target.focus());
  });

  const unless = (isPossible: boolean, reason: string) => (isPossible ? undefined : reason);
  const revert = () => draft.change(withoutEditsOf(draft.edits, column));
  const entries: MenuEntry[] = $derived([
    {
      label: 'Add a field inside',
      icon: Plus,
      refusal: unless(
        column.container === 'struct' && saved !== null,
        'Only a committed struct takes fields.',
      ),
      run: () => onadd(column),
    },
    {
      label: 'Move up',
      icon: ArrowUp,
      refusal: unless(canMove(-1), 'It cannot move up.'),
      run: () => move(-1),
    },
    {
      label: 'Move down',
      icon: ArrowDown,
      refusal: unless(canMove(1), 'It cannot move down.'),
      run: () => move(1),
    },
    'separator',
    {
      label: 'Undo its edits',
      icon: Undo2,
      refusal: unless(verdicts.length > 0, 'It has none.'),
      run: revert,
    },
    {
      label: 'Drop',
      icon: Minus,
      refusal: unless(isOwn, 'It is part of its parent’s type.'),
      run: () => draft.change(withDrop(draft.edits, column)),
    },
  ]);
</script>

<EditRow {verdicts} {isDropped} {onkeydown}>
  <td>
    <div class="row name">
      {#if column.container && !isDropped}
        <button class="row" aria-label="Parts of {title}" aria-expanded={isOpen} onclick={ontoggle}>
          <Twisty depth={row.depth} open={isOpen} />
        </button>
      {:else}<Twisty depth={row.depth} open={undefined} />{/if}
      <EditCell
        label="Name of {title}"
        class={{ muted: !column.isNamed }}
        value={shown.name}
        was={saved?.name}
        readonly={!isOwn || isDropped}
        onedit={(name) => set('name', name)}
        onready={(input) => draft.focusIfFresh(addedBy, input)}
      />
    </div>
  </td>
  <td>
    <EditCell
      label="Type of {title}"
      class="mono"
      list={listId}
      value={column.container && !isAdded ? shownType(column.container) : shown.type}
      was={column.container ? undefined : saved?.type}
      readonly={isFixed || (column.container !== null && !isAdded)}
      onedit={(type) => set('type', type)}
    />
    <datalist id={listId}>
      {#each suggestions as type (type)}
        <option value={type}></option>
      {/each}
    </datalist>
  </td>
  <td>
    <input
      type="checkbox"
      aria-label="{title} is not null"
      checked={!shown.nullable}
      disabled={isFixed}
      onchange={({ currentTarget }) => set('nullable', !currentTarget.checked)}
    />
  </td>
  <td>
    {const isClosed = $derived(isFixed || !column.isNamed || column.container !== null)}
    <EditCell
      label="Default of {title}"
      class="mono"
      placeholder={isClosed ? '' : "0, 'text'"}
      value={shown.default ?? ''}
      was={saved ? (saved.default ?? '') : undefined}
      readonly={isClosed && shown.default === undefined}
      onedit={setDefault}
    />
  </td>
  <td>
    <EditCell
      label="Comment on {title}"
      placeholder={isFixed || !column.isNamed ? '' : 'Add a comment'}
      value={shown.comment}
      was={saved?.comment}
      readonly={isFixed || !column.isNamed}
      onedit={(comment) => set('comment', comment)}
    />
  </td>
  {#snippet remark()}
    {#if column.usedBy[0]}
      <Badge icon={KeyRound} title="Used by {column.usedBy.join(', ')}">
        {column.usedBy[0].replace(/^(the|an) /, '')}
      </Badge>
    {/if}
  {/snippet}
  {#snippet actions()}
    {#if isDropped}
      <Button icon={Undo2} tip="Keep {title}" onclick={revert} />
    {:else}
      <Menu icon={Ellipsis} tip="Change {title}" {entries} />
    {/if}
  {/snippet}
</EditRow>

<style>
  .name {
    gap: 0;
    padding-left: 4px;
  }
  td > input {
    margin-left: 7px;
    vertical-align: middle;
  }
</style>
