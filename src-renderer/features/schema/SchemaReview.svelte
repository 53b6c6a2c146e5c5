<!-- @component Compares the schema with a version, a table, a file or pasted text. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { RenameAnswer } from '../../../src-main/contract/desired-schemas';
  import { isBreaking, type SchemaSource } from '../../../src-main/contract/schema';
  import type { SchemaEdit } from '../../../src-main/contract/schema-edits';
  import { plural } from '../../../src-main/contract/text';
  import { host } from '../../calls/host';
  import { query } from '../../calls/query.svelte';
  import { AsyncCall } from '../../calls/task.svelte';
  import { fullPath } from '../../state/paths';
  import { getSession } from '../../state/session.svelte';
  import { workspace } from '../../state/workspace.svelte';
  import { oneLine, qualifiedName } from '../../text/names';
  import Banner from '../../ui/Banner.svelte';
  import Button from '../../ui/Button.svelte';
  import Choices from '../../ui/Choices.svelte';
  import Empty from '../../ui/Empty.svelte';
  import Loadable from '../../ui/Loadable.svelte';
  import Menu from '../../ui/Menu.svelte';
  import SaveOutcome from '../../ui/SaveOutcome.svelte';
  import { Download, FolderOpen, GitCompareArrows, Table2 } from '../../ui/icons';
  import { scrollable } from '../../ui/scrollable';
  import VersionPicker from '../table/VersionPicker.svelte';
  import DifferenceTable from './DifferenceTable.svelte';
  import ProposedEdits from './ProposedEdits.svelte';

  const { switcher, onedit }: { switcher: Snippet; onedit: (edits: SchemaEdit[]) => void } =
    $props();

  const session = getSession();
  const { address } = session;
  let kind = $state<SchemaSource['kind']>('version');
  let at = $state<string | null>(null);
  let other = $state.raw<{ name: string; address: typeof address } | null>(null);
  let path = $state('');
  let text = $state('');

  const sources: Record<SchemaSource['kind'], SchemaSource | null> = $derived({
    version: { kind: 'version', at: at ?? undefined },
    table: other && { kind: 'table', address: other.address },
    path: path.trim() ? { kind: 'path', path: path.trim() } : null,
    text: text.trim() ? { kind: 'text', text } : null,
  });
  const sourceKey = $derived(JSON.stringify(sources[kind]));
  /** Answers hold only for the schema that raised their questions. */
  let answered = $state.raw({ sourceKey: '', answers: [] as RenameAnswer[] });
  const answers = $derived(answered.sourceKey === sourceKey ? answered.answers : []);
  const comparison = query('schema.compare', () => {
    const source = sources[kind];
    return source && { address, source, answers };
  });
  const saving = new AsyncCall<string | null>();

  async function chooseFile(): Promise<void> {
    path = (await host.desktop?.chooseFile('Compare with a file')) ?? path;
  }

  function answer(column: string, to: string | null): void {
    // What was said of a struct's fields goes with what was said of the struct.
    const others = answers.filter((other) => !`${other.column}.`.startsWith(`${column}.`));
    answered = { sourceKey, answers: [...others, { column, to }] };
  }

  function save(ending: string, content: string): void {
    void saving.run(() =>
      host.saveText(`${session.latest.value?.name ?? 'table'}-${ending}`, content),
    );
  }
</script>

<div class="toolbar">
  {@render switcher()}
  <span class="muted">Against</span>
  <Choices
    label="Compare against"
    bind:value={kind}
    choices={{ version: 'Its past', table: 'A table', path: 'A file', text: 'Text' }}
  />
  {#if kind === 'version'}
    <VersionPicker
      label="Earlier version"
      none="The previous schema"
      value={at}
      resolved={undefined}
      onpick={(picked) => (at = picked)}
    />
  {:else if kind === 'table'}
    <Menu
      icon={Table2}
      align="start"
      entries={(workspace.lake.value?.tables ?? []).map((entry) => ({
        label: oneLine(qualifiedName(entry)),
        run: () => (other = entry),
      }))}
    >
      {oneLine(other?.name ?? 'Choose a table')}
    </Menu>
  {:else if kind === 'path'}
    <label class="field grow">
      <input
        aria-label="Path of the file"
        placeholder="A Parquet, JSON Lines or schema file, or a table's folder"
        value={path}
        onchange={({ currentTarget }) => (path = fullPath(currentTarget.value))}
      />
    </label>
    {#if host.desktop}<Button icon={FolderOpen} onclick={chooseFile}>Choose…</Button>{/if}
  {/if}
</div>
{#if kind === 'text'}
  <textarea
    class="mono strip"
    aria-label="Schema text"
    placeholder="CREATE TABLE …, or Delta or Iceberg schema JSON"
    spellcheck="false"
    bind:value={text}></textarea>
{/if}
<SaveOutcome {saving} />
<Loadable task={comparison} label="Comparing schemas">
  {#snippet children({ from, to, differences, breaking, unchecked, markdown, proposal })}
    <Banner tone={breaking ? 'warning' : unchecked.length > 0 ? 'accent' : 'success'}>
      From {oneLine(from)} to {oneLine(to)}: {plural(differences.length, 'difference')},
      <strong>{differences.filter(isBreaking).length || 'none'} breaking</strong>.
      {#if unchecked.length > 0}
        Not compared:
        <ul class="bullets" aria-label="Not compared">
          {#each unchecked as sentence, index (index)}<li>{oneLine(sentence)}</li>{/each}
        </ul>
      {/if}
      {#snippet actions()}<Button icon={Download} onclick={() => save('review.md', markdown)}>
          Save report…
        </Button>{/snippet}
    </Banner>
    {#if differences.length > 0 || proposal?.edits.length}
      <div class="scroll padded" {@attach scrollable}>
        {#if proposal}
          <ProposedEdits
            {proposal}
            {onedit}
            onanswer={answer}
            onsave={(script) => save('migration.sql', script)}
          />
        {/if}
        {#if differences.length > 0}<DifferenceTable label="Differences" {differences} />{/if}
      </div>
    {/if}
  {/snippet}
  {#snippet idle()}
    <Empty icon={GitCompareArrows} title="Nothing to compare yet">
      Each difference will be judged for the table's readers and for its writers. From a CREATE
      TABLE statement, Lakewright also proposes the edits that lead there.
    </Empty>
  {/snippet}
</Loadable>

<style>
  textarea {
    height: 130px;
    padding: 10px 16px;
    border-width: 0 0 1px;
  }
</style>
