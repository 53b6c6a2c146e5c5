<script lang="ts">
  import { bytes, count } from '../../../src-main/contract/text';
  import { host } from '../../calls/host';
  import { arraySource } from '../../calls/paged.svelte';
  import { follow } from '../../calls/query.svelte';
  import { getSession } from '../../state/session.svelte';
  import Badge from '../../ui/Badge.svelte';
  import Facts from '../../ui/Facts.svelte';
  import Loadable from '../../ui/Loadable.svelte';
  import PathText from '../../ui/PathText.svelte';
  import { scrollable } from '../../ui/scrollable';
  import Section from '../../ui/Section.svelte';
  import SplitPane from '../../ui/SplitPane.svelte';
  import VirtualList from '../../ui/virtual/VirtualList.svelte';
  import { copyPathAction } from './actions';
  import { METADATA_PAGE, MetadataLevels, type MetadataRow } from './metadata-tree.svelte';

  const session = getSession();
  let activeKey = $state('/0');

  const tree = follow(
    () => ({ ...session.reading, limit: METADATA_PAGE }),
    async (input, options) => {
      const root = await host.call('metadata.children', { ...input, offset: 0 }, options);
      const levels = new MetadataLevels(root, (parent, offset) =>
        host.call('metadata.children', { ...input, parent, offset }),
      );
      if (root.nodes[0]?.hasChildren) await levels.extend(root.nodes[0].id);
      return levels;
    },
  );
  const rows = $derived(tree.value?.rows() ?? []);
  const active = $derived(rows.findIndex(({ key }) => key === activeKey));
  const node = $derived(rows[active]?.node);

  function press(key: string, row: MetadataRow): void {
    const opens = key === 'ArrowRight' || key === 'Enter';
    if (!row.node) {
      if (opens) void tree.value?.extend(row.parent);
    } else if (row.open && (key === 'ArrowLeft' || key === 'Enter')) tree.value?.close(row.node.id);
    else if (row.open === false && opens) void tree.value?.extend(row.node.id);
  }

  function select(row: MetadataRow | undefined, clicked: boolean): void {
    if (!row) return;
    // A first click on an open node only selects it, so that reading its facts does not close it.
    if (clicked) press(row.key === activeKey ? 'Enter' : 'ArrowRight', row);
    activeKey = row.key;
  }
</script>

<Loadable task={tree} label="Reading metadata">
  <SplitPane name="metadata detail" edge="right" initial={340} share={0.45}>
    {#snippet side()}
      <aside class="scroll padded" aria-label="Metadata file" {@attach scrollable}>
        {#if node}<Section title={node.kind}>
            <Facts facts={[{ label: 'Path', value: node.path }, ...node.facts]} />
          </Section>{/if}
      </aside>
    {/snippet}
    <VirtualList
      label="Metadata files"
      placeOf={(row) => row}
      source={arraySource(rows)}
      {active}
      onselect={(index, { clicked }) => select(rows[index], clicked)}
      onkey={press}
      menu={(row) => (row.node ? [copyPathAction(row.node.path)] : [])}
    >
      {#snippet row(row)}
        {#if row.node}
          <Badge tone={row.node.hasChildren ? 'accent' : 'neutral'}>{row.node.kind}</Badge>
          <span class="grow"><PathText path={row.node.path} /></span>
          <span class="number muted">{bytes(row.node.bytes)}</span>
        {:else if row.level.state === 'loading'}
          <span class="muted">Reading…</span>
        {:else if row.level.state === 'ready'}
          <span class="link">
            Show more ({count(row.level.total - row.level.nodes.length)} left)
          </span>
        {:else}
          <span class="toned truncate" data-tone="danger" title={row.level.state.message}>
            {row.level.state.message}
          </span>
        {/if}
      {/snippet}
    </VirtualList>
  </SplitPane>
</Loadable>
