<!-- @component Adds the edits of a typed clause to the draft. -->
<script lang="ts">
  import type { SchemaEdit } from '../../../src-main/contract/schema-edits';
  import { host } from '../../calls/host';
  import { AsyncCall } from '../../calls/task.svelte';
  import ErrorText from '../../ui/ErrorText.svelte';
  import { Plus } from '../../ui/icons';
  import type { SchemaDraftState } from './draft.svelte';

  interface Props {
    draft: SchemaDraftState;
    label: string;
    placeholder: string;
    /** Goes before what is typed. */
    prefix?: string;
  }

  const { draft, label, placeholder, prefix = '' }: Props = $props();

  const parsing = new AsyncCall<SchemaEdit[]>();
  let text = $state('');

  async function onsubmit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    const input = { clauses: [prefix + text], address: draft.session.address };
    const edits = await parsing.run(() => host.call('schema.parse', input));
    if (!edits) return;
    draft.change([...draft.edits, ...edits]);
    text = '';
  }
</script>

<form class="grow labelled" {onsubmit}>
  <label class="field">
    <Plus />
    <input
      class="mono"
      aria-label={label}
      {placeholder}
      spellcheck="false"
      bind:value={text}
      oninput={() => parsing.reset()}
    />
  </label>
  {#if parsing.error}
    <div class="toned" data-tone="danger" role="alert"><ErrorText error={parsing.error} /></div>
  {/if}
</form>
