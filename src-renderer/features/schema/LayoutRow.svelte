<!-- @component The clustering, the sort order or the identifier fields, as one line of text. -->
<script lang="ts">
  import type { SchemaCheck } from '../../../src-main/contract/schema';
  import type { SchemaEdit } from '../../../src-main/contract/schema-edits';
  import { host } from '../../calls/host';
  import { AsyncCall } from '../../calls/task.svelte';
  import Button from '../../ui/Button.svelte';
  import ErrorText from '../../ui/ErrorText.svelte';
  import { Minus, Undo2 } from '../../ui/icons';
  import EditCell from './EditCell.svelte';
  import EditRow from './EditRow.svelte';
  import type { SchemaDraftState } from './draft.svelte';
  import {
    distributionOf,
    DISTRIBUTIONS,
    orderClause,
    SORT_ORDER,
    type LayoutKind,
  } from './layouts';

  const { draft, check, kind }: { draft: SchemaDraftState; check: SchemaCheck; kind: LayoutKind } =
    $props();

  const parsing = new AsyncCall<SchemaEdit[]>();
  const isOwn = ({ op }: SchemaEdit) => kind.ops.includes(op);
  const { rules } = $derived(check);
  const own = $derived(draft.edits.filter(isOwn));
  const saved = $derived(kind.text(rules, []) ?? '');
  const drafted = $derived(kind.text(rules, own) ?? '');
  const name = $derived(kind.title.toLowerCase());
  /** Half a list is no clause, so typing reaches the draft on Enter or on leaving the field. */
  let text = $derived(drafted);

  function revert(): void {
    parsing.reset();
    text = saved;
    if (own.length > 0) draft.change(draft.edits.filter((edit) => !isOwn(edit)));
  }

  async function enter(clause: string): Promise<void> {
    const edits = await parsing.run(() => host.call('schema.parse', { clauses: [clause] }));
    if (edits) draft.change([...draft.edits.filter((edit) => !isOwn(edit)), ...edits]);
  }

  function set(wanted: string): void {
    if (wanted === saved) revert();
    else void enter(kind.clause(wanted, rules, own));
  }
</script>

<EditRow verdicts={check.edits.filter(({ edit }) => isOwn(edit))} isDropped={false}>
  <td><p class="truncate">{kind.title}</p></td>
  <td>
    <div class="row">
      <EditCell
        label={kind.title}
        class="mono"
        placeholder={kind.placeholder}
        hinted
        value={text}
        was={saved}
        onedit={(typed) => (text = typed)}
        onchange={() => set(text.trim())}
      />
      {#if kind === SORT_ORDER && drafted !== ''}
        <select
          class="field small"
          aria-label="How rows are sorted"
          bind:value={
            () => distributionOf(rules, own), (chosen) => void enter(orderClause(drafted, chosen))
          }
        >
          {#each DISTRIBUTIONS as [value, label] (label)}<option {value}>{label}</option>{/each}
        </select>
      {/if}
    </div>
    {#if parsing.error}
      <div class="toned" data-tone="danger" role="alert"><ErrorText error={parsing.error} /></div>
    {/if}
  </td>
  {#snippet actions()}
    {#if own.length > 0 || parsing.error}
      <Button icon={Undo2} tip="Undo the edit of the {name}" onclick={revert} />
    {:else if saved !== ''}
      <Button icon={Minus} tip="Remove the {name}" onclick={() => set('')} />
    {/if}
  {/snippet}
</EditRow>

<style>
  p,
  [role='alert'] {
    padding-left: 7px;
  }
  [role='alert'] {
    padding-bottom: 6px;
  }
  select {
    flex: none;
    margin-right: 6px;
  }
</style>
