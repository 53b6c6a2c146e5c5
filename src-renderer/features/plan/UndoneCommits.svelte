<!-- @component The commits whose work a plan takes away. -->
<script lang="ts">
  import { UNNAMED_WRITER } from '../../../src-main/contract/conflict-text';
  import { rowsWritten, UNDONE_GAP } from '../../../src-main/contract/plan-text';
  import type { Undoes } from '../../../src-main/contract/plans';
  import { plural } from '../../../src-main/contract/text';
  import { capitalised, oneLine, shortVersion } from '../../text/names';
  import Section from '../../ui/Section.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import Time from '../../ui/Time.svelte';

  const { undoes }: { undoes: Undoes } = $props();

  const { commits, versionNoun, isComplete } = $derived(undoes);
</script>

{#if commits.length > 0 || !isComplete}
  <Section title="Undoes" detail="{plural(commits.length, 'commit')}, newest first">
    <Sheet
      items={commits}
      headings={[capitalised(versionNoun), 'Operation', 'Writer', 'Rows', 'Time']}
      maxHeight="172px"
    >
      {#snippet row({ version, operation, writer, rows, timestamp })}
        <td class="mono" title={version}>{version === null ? '' : shortVersion(version)}</td>
        <td>{oneLine(operation)}</td>
        <td class={['wrap', { muted: !writer }]}>{oneLine(writer ?? UNNAMED_WRITER)}</td>
        <td>{rowsWritten(rows)}</td>
        <td class="muted"><Time iso={timestamp} /></td>
      {/snippet}
    </Sheet>
    {#if !isComplete}<p class="toned" data-tone="warning">{UNDONE_GAP}</p>{/if}
  </Section>
{/if}
