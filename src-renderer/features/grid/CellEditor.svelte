<!-- @component Types over a cell. Enter or leaving keeps the text, and Escape drops it. -->
<script lang="ts">
  import type { Cell } from '../../../src-main/contract/rows';
  import type { Column } from '../../../src-main/contract/tables';

  interface Props {
    column: Column;
    cell: Cell;
    /** Without a value if nothing was typed. */
    onend: (value?: Cell) => void;
  }

  const { column, cell, onend }: Props = $props();

  let typed: Cell | undefined;

  function note({ currentTarget: { value } }: { currentTarget: HTMLTextAreaElement }): void {
    // Only text can be empty.
    typed = column.kind === 'text' ? value : value.trim() || null;
  }

  function press(event: KeyboardEvent & { currentTarget: HTMLElement }): void {
    event.stopPropagation();
    if (event.key === 'Escape') typed = undefined;
    else if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    event.currentTarget.closest<HTMLElement>('[role="grid"]')?.focus({ preventScroll: true });
  }

  function begin(field: HTMLTextAreaElement): void {
    field.focus({ preventScroll: true });
    field.select();
  }
</script>

<textarea
  aria-label="New value of {column.name}"
  rows="1"
  spellcheck="false"
  value={cell ?? ''}
  placeholder={cell === null ? 'NULL' : ''}
  oninput={note}
  onkeydown={press}
  onblur={() => queueMicrotask(onend.bind(null, typed))}
  onmousedown={(event) => event.stopPropagation()}
  ondblclick={(event) => event.stopPropagation()}
  {@attach begin}></textarea>

<style>
  textarea {
    position: absolute;
    inset: 0;
    padding: 0 9px;
    overflow: hidden;
    border: 0;
    outline: 2px solid var(--accent);
    outline-offset: -2px;
    background: var(--surface);
    font: inherit;
    text-align: inherit;
    white-space: pre;
    resize: none;
    user-select: text;
  }
</style>
