<!-- @component One conflict. The old value and the present one are the two things to choose from. -->
<script lang="ts">
  import { UNNAMED_WRITER } from '../../../src-main/contract/conflict-text';
  import type { CellConflict, ConflictChoice } from '../../../src-main/contract/row-undo';
  import type { Cell } from '../../../src-main/contract/rows';
  import { oneLine, shortVersion } from '../../text/names';
  import Time from '../../ui/Time.svelte';
  import CellText from '../grid/CellText.svelte';
  import type { ConflictWords } from './conflict-words';

  interface Props {
    conflict: CellConflict;
    words: ConflictWords;
    choice: ConflictChoice | undefined;
    onchoose: (choice: ConflictChoice) => void;
  }

  const { conflict, words, choice, onchoose }: Props = $props();

  const group = $props.id();
  const { key, column, before, bad, now, setBy, kind } = $derived(conflict);
  const place = $derived(
    oneLine(`${column ?? 'the row'} of ${key.map((cell) => cell ?? 'NULL').join(', ')}`),
  );
  const isTraced = $derived(kind !== 'untraced');
</script>

{#snippet option(own: ConflictChoice, verb: string, cell: Cell | undefined, absent: string)}
  <td>
    <label class={['option row', { chosen: choice === own }]} title={cell}>
      <input
        type="radio"
        name={group}
        aria-label="{verb} for {place}: {cell === undefined ? absent : oneLine(cell ?? 'NULL')}"
        checked={choice === own}
        onchange={() => onchoose(own)}
      />
      {#if cell === undefined}{absent}{:else}<span class="value mono">
          <CellText {cell} />
        </span>{/if}
    </label>
  </td>
{/snippet}

<tr>
  <td class="value mono">
    {#each key as cell, index (index)}{index > 0 ? ', ' : ''}<CellText {cell} />{/each}
  </td>
  {#if column !== null}<td class="value mono">{oneLine(column)}</td>{/if}
  {@render option('override', words.override, before, isTraced ? 'No row' : words.untraced)}
  <td class="value" title={bad}>
    {#if bad === undefined}<span class="muted">{isTraced ? words.absent : 'This row'}</span>
    {:else}<del class="mono" data-tone={words.tone}><CellText cell={bad} /></del>{/if}
  </td>
  {@render option('keep', words.keep, now, 'Changed or gone')}
  <td class="value by">
    {#if setBy}
      {oneLine(setBy.writer ?? UNNAMED_WRITER)}
      <span class="small muted" title={setBy.version}>
        {oneLine(setBy.operation)}
        <span class="mono">{shortVersion(setBy.version ?? '')}</span> · <Time
          iso={setBy.timestamp}
        />
      </span>
    {:else}<span class="muted">Unknown: its files are gone</span>{/if}
  </td>
</tr>

<style>
  tr td {
    vertical-align: middle;
  }
  .value {
    overflow-wrap: anywhere;
  }
  .by {
    min-width: 150px;
  }
  .option {
    min-width: 96px;
    min-height: var(--control);
    padding: 2px 8px;
    border: 1px solid var(--border);
    border-radius: var(--radius);
    cursor: pointer;
  }
  .option:hover {
    background: var(--hover);
  }
  .option.chosen {
    border-color: var(--accent);
    background: var(--accent-soft);
  }
  .option:has(:focus-visible) {
    outline: 2px solid var(--accent);
    outline-offset: -1px;
  }
  input {
    flex: none;
    outline: none;
  }
</style>
