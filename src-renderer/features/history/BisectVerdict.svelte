<!-- @component When the rows that match a filter began to. -->
<script lang="ts">
  import { plural } from '../../../src-main/contract/text';
  import type { Bisection } from '../../../src-main/contract/tracing';
  import { getSession } from '../../state/session.svelte';
  import { oneLine } from '../../text/names';
  import { exactTime } from '../../text/time';

  const { bisection, where }: { bisection: Bisection; where: string } = $props();

  const session = getSession();
  const { counts, version, isCertain } = $derived(bisection);
  const now = $derived(counts.at(-1)?.rows ?? null);
  const first = $derived(counts.find((point) => point.version === version));
</script>

<p role="status">
  {#if now === null}
    The rows that match <code>{oneLine(where)}</code> now cannot be counted.
  {:else}
    <strong>{now === 0 ? 'No row' : plural(now, 'row')}</strong>
    {now > 1 ? 'match' : 'matches'} <code>{oneLine(where)}</code> now.
  {/if}
  {#if first}
    It began at
    <button type="button" class="link" onclick={() => session.showCommit(first.version)}>
      {session.name(first.version)}
    </button>{isCertain ? '' : ' or earlier'}:
    {oneLine(first.operation)}{first.writer === null ? '' : ` by ${oneLine(first.writer)}`},
    {exactTime(first.timestamp)}.
  {/if}
</p>

<style>
  p {
    padding: 3px 16px 7px;
    overflow-wrap: anywhere;
  }
  code {
    padding: 1px 4px;
    border-radius: 3px;
    background: var(--hover);
  }
  .link {
    font-weight: 600;
    text-decoration: underline;
  }
</style>
