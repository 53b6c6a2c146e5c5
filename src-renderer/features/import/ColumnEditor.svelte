<!-- @component The files' columns, with where each goes and, for a new one, its type. -->
<script lang="ts">
  import type { SourceColumn } from '../../../src-main/contract/imports';
  import type { Column } from '../../../src-main/contract/tables';
  import { oneLine } from '../../text/names';
  import Badge from '../../ui/Badge.svelte';
  import Capped from '../../ui/Capped.svelte';
  import type { ImportDraft } from './draft.svelte';

  interface Props {
    draft: ImportDraft;
    columns: SourceColumn[];
    /** The table's columns; undefined for a new table. */
    existing: Column[] | undefined;
  }

  const { draft, columns, existing }: Props = $props();

  const TYPES = [
    'string',
    'bigint',
    'int',
    'double',
    'decimal(18,2)',
    'boolean',
    'date',
    'timestamp',
    'timestamp_ntz',
    'binary',
  ];
  const id = $props.id();
  const names = $derived(existing?.map(({ name }) => name) ?? []);
  const edited = (text: string, usual: string) =>
    text.trim() && text.trim() !== usual ? text.trim() : undefined;
</script>

<Capped
  items={columns}
  matters={({ match }) => existing !== undefined && match === null}
  nameOf={({ name }) => name}
>
  {#snippet children(shown)}
    <table class="sheet" aria-label="Columns">
      <thead>
        <tr>
          <th class="first" aria-label="Import"></th>
          <th>In the files</th>
          <th>Example</th>
          <th>Column</th>
          <th>Type</th>
          <th class="last">{existing ? '' : 'Not null'}</th>
        </tr>
      </thead>
      <tbody>
        {#each shown as column (column.name)}
          {const { name } = $derived(column)}
          {const choice = $derived(draft.choiceOf(name))}
          {const target = $derived(
            existing?.find((own) => own.name === draft.targetOf(column, names)),
          )}
          <tr class={{ excluded: choice.exclude }}>
            <td>
              <input
                type="checkbox"
                aria-label="Import {name}"
                checked={!choice.exclude}
                onchange={({ currentTarget }) =>
                  draft.choose(name, { exclude: !currentTarget.checked })}
              />
            </td>
            <td class="truncate" title={name}>{oneLine(name)}</td>
            <td class="truncate mono muted" title={column.example}>
              {oneLine(column.example ?? '')}
            </td>
            <td>
              <span class={['field', { edited: choice.as }]}>
                <input
                  aria-label="Column for {name}"
                  list="{id}-names"
                  spellcheck="false"
                  disabled={choice.exclude}
                  value={choice.as ?? column.match ?? name}
                  onchange={({ currentTarget }) =>
                    draft.choose(name, { as: edited(currentTarget.value, column.match ?? name) })}
                />
              </span>
            </td>
            <td class="truncate mono">
              {#if target}
                <span class="settled muted" title={target.type}>{target.type}</span>
              {:else}
                <span class={['field', { edited: choice.type }]}>
                  <input
                    aria-label="Type of {name}"
                    list="{id}-types"
                    spellcheck="false"
                    disabled={choice.exclude}
                    value={choice.type ?? column.type}
                    onchange={({ currentTarget }) =>
                      draft.choose(name, { type: edited(currentTarget.value, column.type) })}
                  />
                </span>
              {/if}
            </td>
            <td>
              {#if !existing}
                <input
                  type="checkbox"
                  aria-label="{name} is not null"
                  disabled={choice.exclude}
                  checked={choice.required ?? false}
                  onchange={({ currentTarget }) =>
                    draft.choose(name, { required: currentTarget.checked || undefined })}
                />
              {:else if !target && !choice.exclude}
                <Badge tone="warning">new</Badge>
              {/if}
            </td>
          </tr>
        {/each}
      </tbody>
    </table>
  {/snippet}
</Capped>
<datalist id="{id}-types">
  {#each TYPES as value (value)}<option {value}></option>{/each}
</datalist>
<datalist id="{id}-names">
  {#each names as value (value)}<option {value}></option>{/each}
</datalist>

<style>
  table {
    table-layout: fixed;
  }
  .first {
    width: 24px;
  }
  .last {
    width: 48px;
  }
  .sheet td {
    padding-block: 3px;
    vertical-align: middle;
  }
  [type='checkbox'] {
    display: block;
  }
  .settled {
    padding-left: 9px;
  }
  .edited {
    border-color: var(--accent);
    background: var(--accent-soft);
  }
  .excluded > :not(:first-child) {
    color: var(--muted);
    text-decoration: line-through;
  }
</style>
