<script lang="ts">
  import type { Snippet } from 'svelte';
  import { getScope } from '../../calls/scope';
  import { run } from '../../state/commands';
  import { workspace } from '../../state/workspace.svelte';
  import Banner from '../../ui/Banner.svelte';
  import Button from '../../ui/Button.svelte';
  import ErrorText from '../../ui/ErrorText.svelte';
  import Loadable from '../../ui/Loadable.svelte';
  import SearchField from '../../ui/SearchField.svelte';
  import SplitPane from '../../ui/SplitPane.svelte';
  import { FileCode, Redo2, Undo2 } from '../../ui/icons';
  import { hasModifier, shortcut } from '../../ui/keys';
  import ColumnTree from './ColumnTree.svelte';
  import DraftPanel from './DraftPanel.svelte';
  import EditSheet from './EditSheet.svelte';
  import EntrySheet from './EntrySheet.svelte';
  import FeatureSheet from './FeatureSheet.svelte';
  import LayoutRow from './LayoutRow.svelte';
  import NewCommits from './NewCommits.svelte';
  import PartitionSheet from './PartitionSheet.svelte';
  import type { SchemaDraftState } from './draft.svelte';
  import { CONSTRAINTS, PROPERTIES, savedProperties } from './entries';
  import { LAYOUTS } from './layouts';

  const { draft, switcher }: { draft: SchemaDraftState; switcher: Snippet } = $props();

  const scope = getScope();
  let filter = $state('');

  function onkeydown(event: KeyboardEvent): void {
    if (!scope.visible || workspace.dialog || !hasModifier(event)) return;
    const key = event.key.toLowerCase();
    // Fields outside the sheets have an undo of their own.
    const isOwnText = event.target instanceof HTMLInputElement && !event.target.closest('table');
    if (key === 's') draft.review();
    else if (isOwnText || (key !== 'z' && key !== 'y')) return;
    else if (key === 'y' || event.shiftKey) draft.redo();
    else draft.undo();
    event.preventDefault();
  }
</script>

<svelte:window {onkeydown} />

<div class="toolbar">
  {@render switcher()}
  <div class="filter"><SearchField label="Find a column" bind:value={filter} /></div>
  <span class="grow"></span>
  <Button variant="ghost" icon={FileCode} onclick={() => run({ name: 'open-migration' })}>
    Review a migration…
  </Button>
  <Button
    icon={Undo2}
    tip="Undo ({shortcut('Z')})"
    refusal={draft.canUndo ? undefined : 'There is nothing to undo.'}
    onclick={() => draft.undo()}
  />
  <Button
    icon={Redo2}
    tip="Redo ({shortcut('Y')})"
    refusal={draft.canRedo ? undefined : 'There is nothing to redo.'}
    onclick={() => draft.redo()}
  />
</div>
{#if draft.trouble}
  <Banner tone="warning">
    <ErrorText error={draft.trouble} />
    {#snippet actions()}<Button variant="ghost" onclick={() => (draft.trouble = null)}>
        Dismiss
      </Button>{/snippet}
  </Banner>
{/if}
{#if draft.isCombined}
  <Banner tone="accent">
    Another window changed this draft too. It now has the edits of both.
    {#snippet actions()}<Button variant="ghost" onclick={() => (draft.isCombined = false)}>
        Dismiss
      </Button>{/snippet}
  </Banner>
{/if}
{#if draft.check}
  {const check = $derived(draft.check)}
  {#if check.refusal}
    <Banner tone="warning">
      Edits can be checked and saved, but not committed. {check.refusal.message}
    </Banner>
  {/if}
  <NewCommits {draft} {check} />
  <SplitPane name="schema-edits" edge="right" initial={320} min={240} share={0.4}>
    {#snippet side()}<DraftPanel {draft} {check} />{/snippet}
    <div class="scroll">
      <ColumnTree {draft} {check} {filter} />
      {#if check.canRepartition}<PartitionSheet {draft} {check} />{/if}
      <EditSheet
        title="Layout"
        headings={[
          ['Layout', '26%'],
          ['Columns', 'auto'],
        ]}
      >
        {#each LAYOUTS.filter((kind) => kind.text(check.rules, []) !== undefined) as kind (kind)}
          <LayoutRow {draft} {check} {kind} />
        {/each}
      </EditSheet>
      {#if check.rules.constraints}
        <EntrySheet {draft} kind={CONSTRAINTS} saved={check.rules.constraints} />
      {/if}
      <EntrySheet {draft} kind={PROPERTIES} saved={savedProperties(check.rules)} />
      <FeatureSheet {draft} {check} />
    </div>
  </SplitPane>
{:else}
  <!-- Once loaded, the sheets are not dimmed during a check, since the user is typing in them. -->
  <Loadable task={draft.byRule} label="Reading the schema">
    {#snippet nextSteps()}
      {#if draft.edits.length > 0}<Button onclick={() => draft.change([])}>
          Discard the draft
        </Button>{/if}
    {/snippet}
    <span></span>
  </Loadable>
{/if}

<style>
  .filter {
    width: 180px;
  }
  /* Keeps a focused cell clear of the verdicts and actions that stay at the edge. */
  .scroll {
    scroll-padding-right: 64px;
  }
</style>
