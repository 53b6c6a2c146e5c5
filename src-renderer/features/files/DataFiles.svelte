<script lang="ts">
  import type { Snippet } from 'svelte';
  import { bytes, count, partitionLabel, plural } from '../../../src-main/contract/text';
  import { Paged } from '../../calls/paged.svelte';
  import { getSession } from '../../state/session.svelte';
  import { zoneOf } from '../../state/time-zone';
  import { percent } from '../../text/numbers';
  import Badge from '../../ui/Badge.svelte';
  import Choices from '../../ui/Choices.svelte';
  import Empty from '../../ui/Empty.svelte';
  import { Files } from '../../ui/icons';
  import Loadable from '../../ui/Loadable.svelte';
  import PathText from '../../ui/PathText.svelte';
  import SplitPane from '../../ui/SplitPane.svelte';
  import VirtualList from '../../ui/virtual/VirtualList.svelte';
  import PredicateField from '../table/PredicateField.svelte';
  import { copyPathAction } from './actions';
  import FileDetail from './FileDetail.svelte';

  const { switcher }: { switcher: Snippet } = $props();

  const session = getSession();
  let where = $state('');
  let show = $state<'all' | 'kept' | 'skipped'>('all');
  let selected = $state.raw<{ index: number; list: string }>();

  const files = new Paged(
    'files.page',
    () => ({
      ...session.reading,
      ...zoneOf(session.address),
      where: where || undefined,
      show: where ? show : ('all' as const),
    }),
    (page) => ({ items: page.files, total: page.total }),
  );
  // A row's index means nothing in another listing, or at another version.
  const list = $derived(`${files.identity} ${files.value?.version ?? ''}`);
  const active = $derived(selected?.list === list ? selected.index : -1);
  const file = $derived(files.item(active));
  const isPartitioned = $derived(Boolean(session.shown.value?.partitioning.length));
</script>

<PredicateField
  label="See which files a filter skips"
  bind:applied={where}
  error={files.error}
  leading={switcher}
/>
{#if files.error?.code !== 'invalid-expression'}
  <SplitPane
    name="file detail"
    edge="right"
    initial={420}
    min={260}
    share={0.5}
    open={file !== undefined}
  >
    {#snippet side()}
      {#if file}<FileDetail path={file.path} onclose={() => (selected = undefined)} />{/if}
    {/snippet}
    <Loadable task={files} label="Listing files">
      {#snippet children({ kept, skipped, version })}
        {const all = $derived(kept.files + skipped.files)}
        {#if where}
          {const share = $derived(skipped.bytes / (kept.bytes + skipped.bytes || 1))}
          <div class="toolbar">
            <Choices
              label="Files shown"
              bind:value={show}
              choices={{
                all: { label: 'All', detail: count(all) },
                kept: { label: 'Read', detail: count(kept.files) },
                skipped: { label: 'Skipped', detail: count(skipped.files) },
              }}
            />
            <span class="meter" data-tone="success">
              <span style:width="{(1 - share) * 100}%"></span>
            </span>
            <p role="status">
              Skips {count(skipped.files)} of {plural(all, 'file')}
              <span class="muted">and {percent(share)} of the bytes</span>
            </p>
          </div>
        {/if}
        {#if files.count === 0}
          <Empty
            icon={Files}
            title={all === 0
              ? 'No data files'
              : `No file is ${show === 'kept' ? 'read' : 'skipped'}`}
          />
        {:else}
          <div class="table fill">
            <div class="head strip row caption" aria-hidden="true">
              <span class="grow">File</span>
              {#if isPartitioned}<span class="partition">Partition</span>{/if}
              <span class="amount number">Rows</span><span class="amount number">Size</span>
            </div>
            <VirtualList
              label="Data files"
              source={files}
              height={26}
              {active}
              onselect={(index) => (selected = { index, list })}
              menu={({ path }) => [copyPathAction(path)]}
            >
              {#snippet row(file)}
                <span class={['grow row', { muted: file.skipped }]}>
                  {#if where}<span class="verdict row">
                      <Badge tone={file.skipped ? 'neutral' : 'success'}>
                        {file.skipped ? 'Skipped' : 'Read'}
                      </Badge>
                    </span>{/if}
                  <PathText path={file.path} />
                  {#if file.deletes[0]}<Badge tone="warning">{file.deletes[0].kind}</Badge>{/if}
                </span>
                {#if isPartitioned}
                  <span
                    class="partition mono muted truncate"
                    title={partitionLabel(file.partition)}
                  >
                    {#each file.partition as { name, value }, index (index)}{index > 0
                        ? ', '
                        : ''}<span class="name">{name}=</span>{value ?? 'NULL'}{/each}
                  </span>
                {/if}
                <span class="amount number">{count(file.rows)}</span>
                <span class="amount number">{bytes(file.bytes)}</span>
              {/snippet}
            </VirtualList>
          </div>
        {/if}
        <div class="footer">
          <span class="truncate">{plural(all, 'file')} · {bytes(kept.bytes + skipped.bytes)}</span>
          <span class="grow number">Listed at {session.name(version)}</span>
        </div>
      {/snippet}
    </Loadable>
  </SplitPane>
{/if}

<style>
  .table {
    container-type: inline-size;
    --list-gutter: stable;
  }
  .head {
    height: 26px;
    padding: 0 12px;
    overflow: hidden;
    scrollbar-gutter: stable;
  }
  .partition {
    flex: 0 0 32%;
    margin-left: 10px;
  }
  .amount {
    flex: 0 0 70px;
  }
  .verdict {
    flex: 0 0 54px;
  }
  .meter {
    flex: 0 0 70px;
  }
  /* The values tell the files apart, and the names would push them out of sight. */
  @container (width < 900px) {
    .name {
      display: none;
    }
    .partition {
      flex-basis: 26%;
    }
  }
  @container (width < 560px) {
    .partition {
      display: none;
    }
  }
</style>
