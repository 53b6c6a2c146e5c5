<script lang="ts">
  import type { ColumnLineage } from '../../../src-main/contract/schema';
  import { query } from '../../calls/query.svelte';
  import { getSession } from '../../state/session.svelte';
  import { oneLine } from '../../text/names';
  import Banner from '../../ui/Banner.svelte';
  import Loadable from '../../ui/Loadable.svelte';
  import Page from '../../ui/Page.svelte';
  import Section from '../../ui/Section.svelte';
  import Time from '../../ui/Time.svelte';
  import DifferenceTable from './DifferenceTable.svelte';
  import Lineage from './Lineage.svelte';

  const { onrestore }: { onrestore: (column: ColumnLineage, isNameTaken: boolean) => void } =
    $props();

  const { address } = getSession();
  const loading = query('schema.history', () => ({ address }));

  function restore(column: ColumnLineage): void {
    const nameOf = ({ path }: ColumnLineage) => path.join('.').toLowerCase();
    const live = loading.value?.columns.filter(({ isDropped }) => !isDropped) ?? [];
    onrestore(column, live.map(nameOf).includes(nameOf(column)));
  }
</script>

<Loadable task={loading} label="Reading the schema's history">
  {#snippet children(history)}
    {#if !history.isComplete}<Banner tone="accent">
        Earlier schemas have been cleaned up.
      </Banner>{/if}
    <Page>
      <Section
        card
        title="Lineage"
        detail="Each column is followed by its id, so a reused name is another column."
      >
        <Lineage {history} onrestore={restore} />
      </Section>
      <ol aria-label="Schema timeline">
        {#each history.steps.toReversed() as { label, timestamp, operation, writer, differences }, index (index)}
          <li>
            <h3 class="row">
              {label}
              <span class="muted truncate about">
                {oneLine([operation, writer].filter(Boolean).join(' by '))}
                {#if timestamp}· <Time iso={timestamp} />{/if}
              </span>
            </h3>
            {#if differences.length > 0}<DifferenceTable
                label="Changes in {label}"
                {differences}
              />{/if}
          </li>
        {/each}
      </ol>
    </Page>
  {/snippet}
</Loadable>

<style>
  li {
    position: relative;
    margin-left: 5px;
    padding: 0 0 14px 16px;
    border-left: 2px solid var(--border);
  }
  li:last-child {
    border-color: transparent;
  }
  li::before {
    position: absolute;
    top: 3px;
    left: -6px;
    width: 10px;
    height: 10px;
    border-radius: 50%;
    background: var(--accent);
    content: '';
  }
  .about {
    font-weight: 400;
  }
</style>
