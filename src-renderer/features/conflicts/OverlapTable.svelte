<!-- @component Two changes side by side, partition by partition, with the contested ones marked. -->
<script lang="ts">
  import { partitionName } from '../../../src-main/contract/conflict-text';
  import type { ChangeOutline, ConcurrentCommit } from '../../../src-main/contract/conflicts';
  import { oneLine } from '../../text/names';
  import { TriangleAlert } from '../../ui/icons';
  import FileMarks from './FileMarks.svelte';

  interface Props {
    rival: ConcurrentCommit;
    ours: ChangeOutline;
    ourName: string;
    theirName: string;
  }

  const { rival, ours, ourName, theirName }: Props = $props();

  const MOST_ROWS = 6;
  const sides = $derived([rival.change, ours]);
  const contested = $derived(
    rival.clashes.flatMap(({ overlap: { partitions, fileCount } }) =>
      partitions.length === 0 && fileCount > 0 ? [''] : partitions,
    ),
  );
  const names = $derived(
    [...new Set(sides.flatMap(({ partitions }) => partitions.map(({ name }) => name)))].sort(
      (left, right) => Number(contested.includes(right)) - Number(contested.includes(left)),
    ),
  );
  const wasInRange = (name: string) =>
    rival.clashes.some(({ part, overlap }) => part === 'read' && overlap.partitions.includes(name));
  const useOf = ({ partitions }: ChangeOutline, name: string) =>
    partitions.find((use) => use.name === name);
</script>

{#if names.length > 0}
  <table class="sheet" aria-label="Files by partition">
    <thead><tr><th>Partition</th><th>{theirName}</th><th>{ourName}</th></tr></thead>
    <tbody>
      {#each names.slice(0, MOST_ROWS) as name (name)}
        <tr data-tone="danger" class={{ tinted: contested.includes(name) }}>
          <td class="mono name truncate" title={name}>
            {#if contested.includes(name)}<TriangleAlert
                aria-label="Contested"
                role="img"
              />{/if}{oneLine(partitionName(name))}
          </td>
          {#each sides as side, index (index)}
            <td>
              {#if side === ours && !useOf(side, name) && wasInRange(name)}
                <span class="muted">would have read it</span>
              {:else if useOf(side, name) || side.partitionCount === side.partitions.length}
                <FileMarks use={useOf(side, name)} />
              {:else}<span class="muted">Not listed</span>{/if}
            </td>
          {/each}
        </tr>
      {/each}
    </tbody>
  </table>
  {#if names.length > MOST_ROWS}<p class="muted">And more partitions.</p>{/if}
{/if}

<style>
  .sheet :is(th, td) {
    padding: 5px 8px;
    vertical-align: middle;
  }
  .name {
    width: 42%;
    max-width: 0;
  }
  td > :global(svg) {
    margin-right: 5px;
    color: var(--danger);
    vertical-align: -3px;
  }
</style>
