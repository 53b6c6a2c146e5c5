<script lang="ts">
  import type { ColumnChunkInfo } from '../../../src-main/contract/files';
  import { bytes, count, plural } from '../../../src-main/contract/text';
  import { query } from '../../calls/query.svelte';
  import { getSession } from '../../state/session.svelte';
  import Facts from '../../ui/Facts.svelte';
  import Loadable from '../../ui/Loadable.svelte';
  import Page from '../../ui/Page.svelte';
  import Pager from '../../ui/Pager.svelte';
  import Section from '../../ui/Section.svelte';
  import BoundsTable from './BoundsTable.svelte';

  const { path }: { path: string } = $props();

  const limit = 10;
  const session = getSession();
  let offset = $state(0);
  const footer = query('files.footer', () => ({ ...session.reading, path, offset, limit }));

  function storage(chunk: ColumnChunkInfo): string {
    return `${bytes(chunk.compressedBytes)} (${bytes(chunk.uncompressedBytes)} uncompressed) · ${chunk.compression} · ${chunk.encodings}`;
  }
</script>

<Loadable task={footer} label="Reading the footer">
  {#snippet children({ createdBy, rows, keyValues, schema, rowGroupCount, rowGroups })}
    <Page>
      <Facts
        facts={[
          { label: 'Written by', value: createdBy ?? '—' },
          { label: 'Rows', value: count(rows) },
        ]}
      />
      <Section title="Schema">
        <Facts
          facts={schema.map(({ path, physicalType, logicalType, fieldId }) => ({
            label: path,
            value: [physicalType, logicalType, fieldId === null ? null : `id ${fieldId}`]
              .filter(Boolean)
              .join(' · '),
          }))}
        />
      </Section>
      <Section title="Row groups" detail={count(rowGroupCount)}>
        <Pager bind:offset {limit} total={rowGroupCount} />
        {#each rowGroups as group (group.index)}
          <details open={rowGroupCount === 1}>
            <summary>
              Row group {group.index}
              <span class="muted">
                · {plural(group.rows, 'row')} · {bytes(group.compressedBytes)}
              </span>
            </summary>
            <BoundsTable
              rows={group.columns.map((chunk) => ({
                ...chunk,
                name: chunk.path,
                detail: storage(chunk),
              }))}
            />
          </details>
        {/each}
      </Section>
      {#if keyValues.length > 0}
        <Section title="Key-value metadata">
          {#each keyValues as { key, value }, index (index)}
            <div>
              <p class="muted wrap">{key}</p>
              <p class="mono wrap">{value}</p>
            </div>
          {/each}
        </Section>
      {/if}
    </Page>
  {/snippet}
</Loadable>
