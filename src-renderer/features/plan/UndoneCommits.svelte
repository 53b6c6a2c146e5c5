<!-- @component The commits whose work a plan takes away. -->
<script lang="ts">
  import { UNNAMED_WRITER } from '../../../src-main/contract/conflict-text';
  import { rowsWritten, UNDONE_GAP } from '../../../src-main/contract/plan-text';
  import type { Undoes } from '../../../src-main/contract/plans';
  import { count, plural } from '../../../src-main/contract/text';
  import { capitalised, oneLine, shortVersion } from '../../text/names';
  import Button from '../../ui/Button.svelte';
  import { scrollable } from '../../ui/scrollable';
  import Section from '../../ui/Section.svelte';
  import Time from '../../ui/Time.svelte';

  const { undoes }: { undoes: Undoes } = $props();

  const PAGE = 200;
  let shown = $state(PAGE);
  const { commits, versionNoun, isComplete } = $derived(undoes);
</script>

{#if commits.length > 0 || !isComplete}
  <Section title="Undoes" detail="{plural(commits.length, 'commit')}, newest first">
    <div class="list" {@attach scrollable}>
      <table class="sheet">
        <thead>
          <tr>
            <th>{capitalised(versionNoun)}</th><th>Operation</th><th>Writer</th><th>Rows</th>
            <th>Time</th>
          </tr>
        </thead>
        <tbody>
          {#each commits.slice(0, shown) as { id, version, operation, writer, rows, timestamp } (id)}
            <tr>
              <td class="mono" title={version}>{version === null ? '' : shortVersion(version)}</td>
              <td>{oneLine(operation)}</td>
              <td class={['wrap', { muted: !writer }]}>{oneLine(writer ?? UNNAMED_WRITER)}</td>
              <td>{rowsWritten(rows)}</td>
              <td class="muted time"><Time iso={timestamp} /></td>
            </tr>
          {/each}
        </tbody>
      </table>
      {#if commits.length > shown}
        <Button variant="ghost" onclick={() => (shown += PAGE)}>
          Show more of the {count(commits.length - shown)} older
        </Button>
      {/if}
    </div>
    {#if !isComplete}<p class="toned" data-tone="warning">{UNDONE_GAP}</p>{/if}
  </Section>
{/if}

<style>
  .list {
    max-height: 172px;
    overflow: auto;
  }
  table {
    width: 100%;
  }
  .time {
    white-space: nowrap;
  }
</style>
