<script lang="ts">
  import type { RowSource } from '../../../src-main/contract/sources';
  import Field from '../../ui/Field.svelte';

  type Picked = 'delimiter' | 'decimal' | 'dateOrder' | 'emptyRows';

  let { source = $bindable() }: { source: RowSource } = $props();

  const set = (change: Partial<RowSource>) => (source = { ...source, ...change });
  const whole = (text: string) => (/^\d+$/.test(text) ? Number(text) : undefined);
</script>

{#snippet pick(label: string, name: Picked, choices: Record<string, string>)}
  <label class="labelled">
    <span class="caption">{label}</span>
    <select
      {name}
      class="field"
      value={source[name] ?? ''}
      onchange={({ currentTarget }) => set({ [name]: currentTarget.value || undefined })}
    >
      <option value="">Detect</option>
      {#each Object.entries(choices) as [value, text] (value)}<option {value}>{text}</option>{/each}
    </select>
  </label>
{/snippet}

{#snippet count(label: string, name: 'headerLine' | 'skipRows' | 'skipFooter', placeholder: string)}
  <Field
    {label}
    {name}
    {placeholder}
    type="number"
    min="0"
    value={source[name]}
    onenter={(text) => set({ [name]: whole(text) })}
  />
{/snippet}

<div class="options">
  {@render pick('Delimiter', 'delimiter', {
    ',': 'Comma',
    ';': 'Semicolon',
    '\t': 'Tab',
    '|': 'Bar',
  })}
  {@render pick('Decimal mark', 'decimal', {
    point: 'Point: 1,234.5',
    comma: 'Comma: 1.234,5',
  })}
  {@render pick('Date order', 'dateOrder', {
    dmy: 'Day first',
    mdy: 'Month first',
  })}
  <Field
    label="Encoding"
    name="encoding"
    placeholder="UTF-8 or UTF-16"
    value={source.encoding}
    onenter={(text) => set({ encoding: text || undefined })}
  />
  {@render count('Header line', 'headerLine', 'Detect; 0 for none')}
  {@render count('Skip rows', 'skipRows', 'Below the header')}
  {@render count('Skip footer', 'skipFooter', 'Rows at the end')}
  <Field
    label="Null texts"
    name="nulls"
    placeholder="NULL, n/a"
    value={source.nulls?.join(', ')}
    onenter={(text) => set({ nulls: text ? text.split(/\s*,\s*/) : undefined })}
  />
  {@render pick('Empty rows', 'emptyRows', { keep: 'Keep as nulls', skip: 'Skip' })}
  <label class="row spaces">
    <input
      type="checkbox"
      name="keepSpaces"
      checked={source.keepSpaces ?? false}
      onchange={({ currentTarget }) => set({ keepSpaces: currentTarget.checked || undefined })}
    />
    Keep spaces around unquoted values
  </label>
</div>

<style>
  .options {
    display: grid;
    grid-template-columns: repeat(4, minmax(0, 1fr));
    gap: 8px;
    margin-top: 8px;
  }
  .spaces {
    grid-column: 2 / -1;
    align-self: end;
    padding-bottom: 6px;
  }
</style>
