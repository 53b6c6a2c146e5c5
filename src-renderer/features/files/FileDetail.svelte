<script lang="ts">
  import { bytes, count, partitionLabel, plural } from '../../../src-main/contract/text';
  import { shownType } from '../../../src-main/contract/type-names';
  import { query } from '../../calls/query.svelte';
  import { getSession } from '../../state/session.svelte';
  import Button from '../../ui/Button.svelte';
  import Choices from '../../ui/Choices.svelte';
  import Facts from '../../ui/Facts.svelte';
  import { X } from '../../ui/icons';
  import Loadable from '../../ui/Loadable.svelte';
  import Page from '../../ui/Page.svelte';
  import PathText from '../../ui/PathText.svelte';
  import Section from '../../ui/Section.svelte';
  import BoundsTable from './BoundsTable.svelte';
  import Footer from './Footer.svelte';

  const { path, onclose }: { path: string; onclose: () => void } = $props();

  const session = getSession();
  const detail = query('files.detail', () => ({ ...session.reading, path }));
  let tab = $state<'statistics' | 'footer'>('statistics');
</script>

<aside class="fill" aria-label="File">
  <header class="row">
    <span class="grow"><PathText {path} /></span>
    <Button icon={X} tip="Close the file" onclick={onclose} />
  </header>
  <Choices
    look="tabs"
    label="About the file"
    bind:value={tab}
    choices={{ statistics: 'Statistics', footer: 'Parquet footer' }}
  />
  {#if tab === 'footer'}
    {#key path}<Footer {path} />{/key}
  {:else}
    <Loadable task={detail} label="Reading metadata">
      {#snippet children(file)}
        <Page>
          <Facts
            facts={[
              { label: 'Location', value: file.location },
              { label: 'Size', value: `${bytes(file.bytes)} (${plural(file.bytes, 'byte')})` },
              { label: 'Live rows', value: count(file.rows) },
              ...(file.deletes.length > 0
                ? [{ label: 'Rows in the file', value: count(file.physicalRows) }]
                : []),
              ...(file.partition.length > 0
                ? [{ label: 'Partition', value: partitionLabel(file.partition) }]
                : []),
            ]}
          />
          {#each file.deletes as deletes, index (index)}
            <Section title={deletes.kind}>
              <Facts
                facts={[
                  {
                    label: 'Stored in',
                    value: deletes.files
                      ? plural(deletes.files, 'file')
                      : (deletes.path ?? 'the log itself'),
                  },
                  { label: 'Size', value: bytes(deletes.bytes) },
                  { label: 'Rows removed', value: count(deletes.rows) },
                ]}
              />
            </Section>
          {/each}
          <Section title="Column statistics" detail="from the metadata">
            {#if file.statistics.length > 0}
              <BoundsTable
                rows={file.statistics.map((entry) => ({
                  ...entry,
                  name: entry.column,
                  detail: shownType(entry.type),
                }))}
              />
            {:else}
              <p class="muted">None are recorded, so no filter can skip this file by its values.</p>
            {/if}
          </Section>
        </Page>
      {/snippet}
    </Loadable>
  {/if}
</aside>

<style>
  header {
    flex: none;
    padding: 4px 6px 0 16px;
  }
</style>
