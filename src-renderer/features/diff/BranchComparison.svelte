<!-- @component What a branch and main have each done since they parted. -->
<script lang="ts">
  import type { BranchComparison, Commit } from '../../../src-main/contract/history';
  import { plural } from '../../../src-main/contract/text';
  import { query } from '../../calls/query.svelte';
  import { getSession } from '../../state/session.svelte';
  import { oneLine } from '../../text/names';
  import Button from '../../ui/Button.svelte';
  import Empty from '../../ui/Empty.svelte';
  import { CircleCheck } from '../../ui/icons';
  import Loadable from '../../ui/Loadable.svelte';
  import { publishAction } from '../table/commit-actions';
  import CommitSheet from '../table/CommitSheet.svelte';
  import VersionPicker from '../table/VersionPicker.svelte';
  import DiffPanel from './DiffPanel.svelte';

  const { name }: { name: string } = $props();

  const PUBLISHING: Record<BranchComparison['publishing'], string> = {
    'fast-forward': 'Main has not moved, so publishing fast-forwards it.',
    merge: 'Main has moved, so publishing merges the rows.',
    nothing: 'There is nothing to publish.',
  };
  const session = getSession();
  const group = $props.id();
  let since = $state<string>();
  let showsMain = $state(false);

  const compared = query('diff.branch', () => ({ address: session.address, name, since }));
  const publishing = $derived(compared.value?.publishing);
  const publish = $derived(publishAction(session, name, since));
</script>

{#snippet side(branch: string, commits: Commit[], isMain: boolean)}
  <section
    class={['card lines', { chosen: showsMain === isMain }]}
    aria-label="What {branch} changed"
  >
    <label class="row">
      <input
        type="radio"
        name={group}
        checked={showsMain === isMain}
        onchange={() => (showsMain = isMain)}
      />
      <strong class="row">What <span class="truncate">{branch}</span> changed</strong>
      <span class="muted nowrap">{plural(commits.length, 'commit')}</span>
    </label>
    {#if commits.length > 0}
      <div class="commits">
        <CommitSheet commits={commits.toReversed()} versionNoun={session.noun} maxHeight="104px" />
      </div>
    {/if}
  </section>
{/snippet}

<div class="toolbar">
  <span class="label muted">Since</span>
  <VersionPicker
    label="Compare since"
    none="They last agreed"
    value={since ?? null}
    resolved={compared.running ? undefined : compared.value?.base}
    onpick={(at) => (since = at ?? undefined)}
  />
  <Button onclick={() => (session.comparesVersions = true)}>Other {session.noun}s</Button>
  <span class="outlook grow number muted"><span>{publishing && PUBLISHING[publishing]}</span></span>
  <Button
    variant="primary"
    icon={publish.icon}
    refusal={publish.refusal ??
      compared.error?.message ??
      (publishing === 'nothing' ? PUBLISHING.nothing : undefined)}
    onclick={() => publish.run()}
  >
    {publish.label}
  </Button>
</div>
<Loadable task={compared} label="Finding where they parted">
  {#snippet children({ base, head, main, onBranch, onMain })}
    {const to = $derived(showsMain ? main : head)}
    <div class="sides">
      {@render side(oneLine(name), onBranch, false)}
      {@render side('main', onMain, true)}
    </div>
    {#if to === null || to === base}
      <Empty icon={CircleCheck} title={showsMain ? 'Main has not moved' : 'Nothing to publish'}>
        {showsMain
          ? 'It has no commit that the branch lacks.'
          : 'Main has had every commit of the branch.'}
      </Empty>
    {:else}
      {#key `${base} ${to}`}<DiffPanel range={{ from: base, to }} />{/key}
    {/if}
  {/snippet}
</Loadable>

<style>
  .label {
    margin-left: 6px;
  }
  .outlook {
    container-type: inline-size;
  }
  /* The plan says it too. */
  @container (width < 300px) {
    .outlook > span {
      display: none;
    }
  }
  strong {
    gap: 3px;
  }
  .sides {
    display: grid;
    flex: none;
    grid-template-columns: repeat(2, minmax(0, 1fr));
    gap: 10px;
    padding: 10px 16px 2px;
  }
  section {
    align-content: start;
    padding: 8px 12px;
  }
  .chosen {
    border-color: var(--accent);
  }
  label {
    cursor: pointer;
  }
  .commits {
    min-width: 0;
  }
  .commits :global(td) {
    white-space: nowrap;
  }
  /* The rows matter more, and History has the commits. */
  @media (height < 680px) {
    .commits {
      display: none;
    }
  }
</style>
