<!-- @component What differs between two versions: totals, then metadata, then rows and files. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import { count } from '../../../src-main/contract/text';
  import { Paged } from '../../calls/paged.svelte';
  import { query } from '../../calls/query.svelte';
  import { ignoreRevisions } from '../../calls/scope';
  import { getSession, type ComparedRange } from '../../state/session.svelte';
  import Choices from '../../ui/Choices.svelte';
  import Loadable from '../../ui/Loadable.svelte';
  import { scrollable } from '../../ui/scrollable';
  import ChangeTable from './ChangeTable.svelte';
  import FileChanges from './FileChanges.svelte';
  import RowChanges from './RowChanges.svelte';
  import TotalsChange from './TotalsChange.svelte';
  import { schemaLine, valueLine } from './change-lines';

  interface Props {
    /** Null where there is nothing to compare, which leaves only the extra tabs. */
    range: ComparedRange | null;
    extraTabs?: { label: string; content: Snippet }[];
  }

  const { range, extraTabs = [] }: Props = $props();

  ignoreRevisions();
  const { address } = getSession();
  let chosen = $state('Rows');

  const summary = query('diff.summary', () => range && { address, ...range });
  const diff = $derived(summary.value);
  const filesTab = $derived({
    label: 'Files',
    detail: diff && count(diff.files.added + diff.files.removed + diff.files.changed),
  });
  const tabs = $derived([
    ...(range ? ['Rows', 'Files'] : []),
    ...extraTabs.map(({ label }) => label),
  ]);
  const tab = $derived(tabs.includes(chosen) ? chosen : (tabs[0] ?? chosen));
  const extra = $derived(extraTabs.find(({ label }) => label === tab));
  const files = new Paged(
    'diff.files',
    () => (range && tab === 'Files' ? { address, ...range } : null),
    (page) => ({ items: page.files, total: page.total }),
  );
</script>

{#if diff}
  {const lines = $derived([
    ...diff.schema.map(schemaLine),
    ...diff.properties.map((change) => valueLine('Property', change)),
    ...diff.settings.map((change) => valueLine('Setting', change)),
  ])}
  <div class={['summary stack', { stale: summary.slow }]} {@attach scrollable}>
    <TotalsChange before={diff.from} after={diff.to} />
    {#if lines.length > 0}<ChangeTable {lines} />{/if}
  </div>
{/if}
<Choices
  look="tabs"
  label="What changed"
  choices={Object.fromEntries(tabs.map((label) => [label, label === 'Files' ? filesTab : label]))}
  bind:value={() => tab, (value: string) => (chosen = value)}
/>
{#if extra}
  {@render extra.content()}
{:else if tab === 'Files'}
  <FileChanges {files} />
{:else}
  <Loadable task={summary} label="Comparing">
    {#snippet children(diff)}<RowChanges {diff} />{/snippet}
  </Loadable>
{/if}

<style>
  .summary {
    flex: none;
    gap: 6px;
    max-height: 36%;
    padding: 9px 16px 4px;
    overflow: auto;
  }
  .stale {
    opacity: 0.35;
  }
</style>
