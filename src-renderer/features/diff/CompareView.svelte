<script lang="ts">
  import { host } from '../../calls/host';
  import { follow } from '../../calls/query.svelte';
  import Button from '../../ui/Button.svelte';
  import Empty from '../../ui/Empty.svelte';
  import { ArrowLeftRight, GitCompareArrows } from '../../ui/icons';
  import Loadable from '../../ui/Loadable.svelte';
  import { restoreAction } from '../history/commit-actions';
  import { getSession, type Comparison } from '../table/session.svelte';
  import VersionPicker from '../table/VersionPicker.svelte';
  import DiffPanel from './DiffPanel.svelte';

  /** Enough to find the current version's commit behind those of other branches. */
  const SEARCHED = 100;
  const session = getSession();
  const { address } = session;
  const latest = $derived(session.status.value?.version ?? null);

  /** Refs and times become versions here, so that every part of the diff reads the same two. */
  const resolved = follow(
    () => (latest === null ? null : { asked: session.comparison, latest }),
    async ({ asked, latest }, options): Promise<Comparison> => {
      if (!asked) {
        const { commits } = await host.call('history.page', { address, limit: SEARCHED }, options);
        return {
          from: commits.find(({ version }) => version === latest)?.parent ?? null,
          to: latest,
        };
      }
      const resolve = async (at: string | null) =>
        at === null ? null : (await host.call('table.info', { address, at }, options)).version;
      return { from: await resolve(asked.from), to: (await resolve(asked.to)) ?? latest };
    },
  );
  const asked = $derived(session.comparison ?? resolved.value);
  const range = $derived(resolved.running ? undefined : resolved.value);

  // The first comparison is the latest commit, and later commits do not move it.
  $effect(() => {
    if (resolved.value) session.comparison ??= resolved.value;
  });
</script>

{#if latest === null}
  <Empty icon={GitCompareArrows} title="Nothing to compare">
    The table has no {session.noun} to read.
  </Empty>
{:else}
  {#if asked}
    {const { from, to } = $derived(asked)}
    <div class="toolbar">
      <span class="label muted">From</span>
      <VersionPicker
        label="Compare from"
        none="The empty table"
        value={from}
        resolved={range?.from}
        onpick={(at) => (session.comparison = { from: at, to })}
      />
      <span class="muted">to</span>
      <VersionPicker
        label="Compare to"
        value={to}
        resolved={range?.to}
        onpick={(at) => (session.comparison = { from, to: at ?? latest })}
      />
      <Button
        variant="ghost"
        icon={ArrowLeftRight}
        tip="Swap"
        refusal={from === null ? 'The empty table can only come first.' : undefined}
        onclick={() => (session.comparison = { from: to, to: from ?? to })}
      />
      <span class="grow"></span>
      {#if range?.from}
        {const restore = $derived(restoreAction(session, range.from))}
        <Button icon={restore.icon} refusal={restore.refusal} onclick={() => restore.run()}>
          {restore.label}
        </Button>
      {/if}
    </div>
  {/if}
  <Loadable task={resolved} label="Finding the versions">
    {#snippet children(range)}<DiffPanel {range} />{/snippet}
  </Loadable>
{/if}

<style>
  .label {
    margin-left: 6px;
  }
</style>
