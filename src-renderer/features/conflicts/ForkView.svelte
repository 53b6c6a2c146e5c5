<!-- @component One change against the commits that followed its base: the fork, the overlap and the verdicts. -->
<script lang="ts">
  import type { Fork } from '../../../src-main/contract/conflicts';
  import { count } from '../../../src-main/contract/text';
  import { capitalised, oneLine } from '../../text/names';
  import Badge from '../../ui/Badge.svelte';
  import { CircleAlert, CircleCheck } from '../../ui/icons';
  import Section from '../../ui/Section.svelte';
  import Time from '../../ui/Time.svelte';
  import ClashDetail from './ClashDetail.svelte';
  import ForkDiagram from './ForkDiagram.svelte';
  import { commitTitle, versionText } from './labels';
  import OverlapTable from './OverlapTable.svelte';

  interface Props {
    fork: Fork;
    /** Names our change. */
    title: string;
    /** Short names for the two sides. */
    ourName?: string;
    theirName?: string;
  }

  const { fork, title, ourName = 'This change', theirName }: Props = $props();

  let picked = $state<string>();
  const { rivals, rivalCount, parts, ours, obstacle } = $derived(fork);
  const focus = $derived(
    rivals.find(({ id }) => id === picked) ??
      rivals.find(({ clashes }) => clashes.length > 0) ??
      rivals.at(-1),
  );
  /** False for simulated commits, which the form already shows. */
  const areReal = $derived(theirName === undefined);

  function nameOf(id: string): string {
    const rival = rivals.find((one) => one.id === id);
    if (!rival?.version) return theirName ?? capitalised(rival?.operation ?? 'another commit');
    return theirName ?? `${capitalised(fork.versionNoun)} ${versionText(rival.version)}`;
  }
</script>

<div class="stack">
  <ForkDiagram {fork} {title} {theirName} {focus} onpick={({ id }) => (picked = id)} />
  {#if areReal && rivals.length > 0}
    <ul class="rivals" aria-label="Commits that arrived">
      {#each rivals as rival (rival.id)}
        <li>
          <button
            type="button"
            class="row spaced"
            aria-pressed={rival === focus}
            title={rival.change.summary}
            onclick={() => (picked = rival.id)}
          >
            <span class="mono" title={rival.version}>{versionText(rival.version)}</span>
            <span class="grow truncate">{commitTitle(rival)}</span>
            {#if rival.timestamp}<span class="muted when"><Time iso={rival.timestamp} /></span>{/if}
            {#if rival.clashes.length > 0}<Badge tone="danger">Conflicts</Badge>
            {:else if rival.reason}<Badge tone="success">Compatible</Badge>{/if}
          </button>
        </li>
      {/each}
      {#if rivalCount > rivals.length}
        <li class="muted rest">and {count(rivalCount - rivals.length)} more</li>
      {/if}
    </ul>
  {/if}
  {#if focus && ours}
    <OverlapTable rival={focus} {ours} {ourName} theirName={nameOf(focus.id)} />
  {/if}
  {#if focus?.reason}
    <p class="reason"><strong>{nameOf(focus.id)} is no obstacle.</strong> {focus.reason}</p>
  {/if}
  {#if obstacle}<p data-tone="danger" class="toned">{obstacle}</p>{/if}
  {#if parts.length > 0}
    <Section title="Verdict on each part" detail="{fork.isolation} isolation">
      <ul class="parts">
        {#each parts as { part, label, broken } (part)}
          {const Glyph = $derived(broken ? CircleAlert : CircleCheck)}
          <li data-tone={broken ? 'danger' : 'success'}>
            <span class="toned">
              <Glyph role="img" aria-label={broken ? 'Conflicts' : 'Holds'} />
            </span>
            <div class="lines">
              <span class="wrap">{oneLine(label)}</span>
              {#if broken}<ClashDetail clash={broken.clash} culprit={nameOf(broken.rival)} />{/if}
            </div>
          </li>
        {/each}
      </ul>
    </Section>
  {/if}
</div>

<style>
  .rivals {
    container-type: inline-size;
    max-height: 118px;
    overflow: auto;
  }
  .rivals button {
    width: 100%;
    padding: 4px 8px;
    border-radius: var(--radius);
  }
  .rivals button:hover,
  .rivals button[aria-pressed='true'] {
    background: var(--hover);
  }
  @container (width < 330px) {
    .when {
      display: none;
    }
  }
  .rest {
    padding: 4px 8px;
  }
  .reason {
    padding: 7px 10px;
    border-radius: var(--radius);
    background: var(--success-soft);
  }
  .parts li {
    display: grid;
    grid-template-columns: 20px minmax(0, 1fr);
    padding: 5px 0;
    border-top: 1px solid var(--border-soft);
  }
  .parts .toned {
    padding-top: 2px;
    line-height: 0;
  }
  .parts div {
    gap: 3px;
  }
</style>
