<!-- @component The pending edits with their verdicts, and what can be done with them. -->
<script lang="ts">
  import { isBreaking, type SchemaCheck } from '../../../src-main/contract/schema';
  import { plural } from '../../../src-main/contract/text';
  import { host } from '../../calls/host';
  import { AsyncCall } from '../../calls/task.svelte';
  import { getSession } from '../../state/session.svelte';
  import { zoneOf } from '../../state/time-zone';
  import Banner from '../../ui/Banner.svelte';
  import Button from '../../ui/Button.svelte';
  import Empty from '../../ui/Empty.svelte';
  import Menu from '../../ui/Menu.svelte';
  import SaveOutcome from '../../ui/SaveOutcome.svelte';
  import Waiting from '../../ui/Waiting.svelte';
  import { Download, Pencil } from '../../ui/icons';
  import { shortcut } from '../../ui/keys';
  import { scrollable } from '../../ui/scrollable';
  import { watch } from '../../ui/watch.svelte';
  import SparkCheck from '../spark/SparkCheck.svelte';
  import ClauseField from './ClauseField.svelte';
  import UpgradeNotice from './UpgradeNotice.svelte';
  import VerdictCard from './VerdictCard.svelte';
  import type { SchemaDraftState } from './draft.svelte';

  const { draft, check }: { draft: SchemaDraftState; check: SchemaCheck } = $props();

  const session = getSession();
  const { address } = session;
  const saving = new AsyncCall<string | null>();
  let asksSpark = $state(false);
  const breaking = $derived(check.differences.filter(isBreaking).length);
  const noEdits = $derived(draft.edits.length === 0 ? 'There are no edits.' : undefined);

  watch(
    () => draft.edits,
    () => saving.reset(),
  );

  function writeUp(as: 'markdown' | 'sql', extension: string): void {
    void saving.run(async (options) => {
      const text = await host.call(
        'schema.write-up',
        { address, edits: draft.edits, as, ...zoneOf(address) },
        options,
      );
      return host.saveText(`${session.latest.value?.name ?? 'table'}-schema.${extension}`, text);
    });
  }

  function savePlan(): void {
    const intent = { kind: 'alter', edits: draft.edits, ...zoneOf(address) } as const;
    void saving.run(async (options) =>
      host.savePlan(await host.call('plan.create', { address, intent }, options)),
    );
  }
</script>

{#snippet onSpark()}<Button onclick={() => (asksSpark = true)}>On Spark…</Button>{/snippet}

<aside class="fill" aria-label="Pending edits">
  <div class="top">
    <ClauseField {draft} label="Clause" placeholder="Type a clause: DROP COLUMN c" />
  </div>
  {#if check.edits.length === 0}
    <Empty icon={Pencil} title="No edits yet">
      Change a name, a type or a default in place. Each edit is checked as you type, and nothing is
      committed until you review it.
    </Empty>
  {:else}
    <div class="scroll" {@attach scrollable}>
      <ol>
        {#each check.edits as checked, index (index)}
          <VerdictCard {checked} onreplace={(edit) => draft.replace(index, edit)} />
        {/each}
      </ol>
      {#each check.upgrades as upgrade (upgrade.feature)}<UpgradeNotice {upgrade} />{/each}
    </div>
  {/if}
  {#if draft.byData.slow}
    <div class="top">
      <Waiting
        label="Checking the data"
        progress={draft.byData.progress}
        oncancel={() => draft.byData.cancel()}
      />
      {@render onSpark()}
    </div>
  {:else if draft.byData.error}
    <Banner tone="warning">
      The data has not been checked. {draft.byData.error.code === 'cancelled'
        ? ''
        : draft.byData.error.message}
      <p class="row ways">
        <Button onclick={() => draft.byData.retry()}>Check</Button>{@render onSpark()}
      </p>
    </Banner>
  {/if}
  {#if asksSpark}
    <SparkCheck
      {address}
      edits={draft.edits}
      onchecked={() => draft.byData.retry()}
      onclose={() => (asksSpark = false)}
    />
  {/if}
  <SaveOutcome {saving} />
  <div class="bottom lines">
    <p class="muted" role="status">
      {plural(check.edits.length, 'edit')}{breaking > 0
        ? `, with ${plural(breaking, 'change')} that can break readers or writers`
        : ''}
    </p>
    <div class="row">
      <Button refusal={noEdits} onclick={() => draft.change([])}>Discard</Button>
      <Menu
        variant="framed"
        icon={Download}
        tip="Save the proposal"
        refusal={noEdits}
        entries={[
          { label: 'Plan file…', refusal: draft.obstacle, run: savePlan },
          { label: 'Markdown report…', run: () => writeUp('markdown', 'md') },
          { label: 'Spark SQL…', run: () => writeUp('sql', 'sql') },
        ]}
      />
      <span class="grow"></span>
      <Button
        variant="primary"
        tip={shortcut('S')}
        refusal={draft.obstacle}
        onclick={() => draft.review()}
      >
        Review…
      </Button>
    </div>
  </div>
</aside>

<style>
  .ways {
    margin-top: 6px;
  }
  .top {
    display: flex;
    gap: 10px;
    padding: 8px 10px;
    border-bottom: 1px solid var(--border-soft);
  }
  .bottom {
    padding: 8px 10px;
    border-top: 1px solid var(--border);
  }
</style>
