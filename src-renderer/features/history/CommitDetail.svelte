<script lang="ts">
  import type { Commit } from '../../../src-main/contract/history';
  import { getSession } from '../../state/session.svelte';
  import { capitalised, oneLine } from '../../text/names';
  import { exactTime } from '../../text/time';
  import Banner from '../../ui/Banner.svelte';
  import ErrorBanner from '../../ui/ErrorBanner.svelte';
  import Facts from '../../ui/Facts.svelte';
  import Menu from '../../ui/Menu.svelte';
  import { Ellipsis, RotateCcw } from '../../ui/icons';
  import Page from '../../ui/Page.svelte';
  import DiffPanel from '../diff/DiffPanel.svelte';
  import { diagnoses } from '../doctor/diagnoses.svelte';
  import { goBackActions, jobAction, versionActions } from '../table/commit-actions';
  import CategoryIcon from './CategoryIcon.svelte';
  import CommitEffect from './CommitEffect.svelte';
  import DetailHeader from './DetailHeader.svelte';
  import FlagReasons from './FlagReasons.svelte';
  import RawActions from './RawActions.svelte';
  import { versionAfter } from './entries';
  import type { HistoryState } from './history.svelte';

  const { commit, history }: { commit: Commit; history: HistoryState } = $props();

  const session = getSession();
  const to = $derived(versionAfter(commit));
  const findings = $derived(diagnoses.damageAt(session.address, commit.version));
  const flags = $derived(history.flags.at(commit.version));
  const back = $derived(goBackActions(session, commit, history.restorability));
  const restorability = $derived(history.restorability(commit.version));
  const title = $derived.by(() => {
    const { operation, category } = commit;
    const isPlain = category === 'other' || operation.toLowerCase().includes(category);
    return oneLine(isPlain ? operation : `${operation} (${category})`);
  });
  const subtitle = $derived(
    [
      commit.version === null
        ? `No new ${session.noun}`
        : `${capitalised(session.noun)} ${commit.version}`,
      commit.writer,
      exactTime(commit.timestamp),
    ]
      .filter((part) => part !== null)
      .join(' · '),
  );
</script>

{#snippet details()}
  <Page>
    {#if commit.version !== null}<CommitEffect {commit} />{/if}
    {#if commit.details.length > 0}<Facts facts={commit.details} />{:else}<p class="muted">
        The writer recorded no details.
      </p>{/if}
  </Page>
{/snippet}

{#snippet raw()}{#key commit.id}<RawActions commit={commit.id} />{/key}{/snippet}

<section class={['fill', { tall: flags.length > 0 || session.diffFilter }]} aria-label="Commit">
  <DetailHeader {title} {subtitle}>
    {#snippet icon()}<CategoryIcon {commit} />{/snippet}
    {#if back.length > 0}<Menu icon={RotateCcw} refusal={session.damage?.message} entries={back}>
        Restore
      </Menu>{/if}
    {#if commit.version !== null}<Menu
        variant="framed"
        icon={Ellipsis}
        tip="More actions"
        entries={[jobAction(commit), ...versionActions(session, commit.version)]}
      />{/if}
  </DetailHeader>
  {#if commit.damage}
    <ErrorBanner error={commit.damage} />
  {:else if findings.length > 0}
    <Banner tone="danger">
      <strong>Doctor has found damage here.</strong>
      {[...new Set(findings.map(({ title }) => `${title}.`))].slice(0, 3).join(' ')}
    </Banner>
  {:else if restorability?.state === 'blocked'}
    <Banner tone="warning">{restorability.reason.message}</Banner>
  {/if}
  <FlagReasons {flags} />
  {#if commit.parentExpired}<Banner tone="accent">
      The {session.noun} before this one has expired, so the two cannot be compared.
    </Banner>{/if}
  <DiffPanel
    range={to === null || commit.damage || commit.parentExpired
      ? null
      : { from: commit.parent, to }}
    extraTabs={[
      { label: 'Details', content: details },
      { label: 'Raw actions', content: raw },
    ]}
  />
</section>

<style>
  /* In a small window the pane scrolls, so that some rows are still to be seen. */
  .tall {
    min-height: 480px;
  }
</style>
