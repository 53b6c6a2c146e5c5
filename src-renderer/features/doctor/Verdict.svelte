<!-- @component What doctor concludes, and the repairs on offer from the safest up. -->
<script lang="ts">
  import { grades, isWithin, type Diagnosis, type Grade } from '../../../src-main/contract/doctor';
  import { depthWords, isBeyondRepair, lastResort } from '../../../src-main/contract/doctor-text';
  import { count, plural } from '../../../src-main/contract/text';
  import { getSession } from '../../state/session.svelte';
  import Button from '../../ui/Button.svelte';
  import HintText from '../../ui/HintText.svelte';
  import DepthScale from './DepthScale.svelte';
  import GradeBadge from './GradeBadge.svelte';
  import { gradeLooks, healthLooks, isDamage } from './looks';

  interface Props {
    diagnosis: Diagnosis;
    onrepair: (accept: Grade) => void;
  }

  const { diagnosis, onrepair }: Props = $props();

  const session = getSession();
  const { health, depth, findings, checks, readableVersion, version } = $derived(diagnosis);
  const { tone, icon: Glyph } = $derived(healthLooks[health]);
  const damage = $derived(findings.filter(isDamage));
  const offered = $derived(damage.flatMap(({ repairs }) => repairs[0]?.grade ?? []));
  const having = (outcome: string) => count(checks.filter((one) => one.outcome === outcome).length);
  const title = $derived(
    {
      healthy: 'No damage found',
      advice: 'No damage found, and some advice',
      unchecked: 'Storage kept some checks from running',
      damaged: `This table is damaged in ${plural(damage.length, 'place')}`,
    }[health],
  );
  const reach = $derived.by(() => {
    if (health !== 'damaged') return ` ${depthWords[depth].meaning}`;
    if (readableVersion === version) return '';
    return readableVersion === null
      ? ` No ${session.noun} can be read as it stands.`
      : ` As it stands, ${session.name(readableVersion)} is the last that opens.`;
  });
</script>

<div class="row verdict" data-tone={tone}>
  <span class="emblem"><Glyph /></span>
  <div class="grow">
    <h2>{title}</h2>
    <p class="muted">
      Checks: {having('passed')} passed, {having('failed')} failed, {having('skipped')} skipped.{reach}
    </p>
  </div>
  {#if health === 'healthy' || health === 'advice'}<DepthScale {depth} />{/if}
</div>
{#if offered.length > 0}
  <ul class="card" aria-label="Repairs on offer">
    {#each grades.filter((grade) => offered.includes(grade)) as grade, index (grade)}
      {const mended = $derived(offered.filter((one) => isWithin(one, grade)).length)}
      <li class="row spaced">
        <span class="grade row"><GradeBadge {grade} /></span>
        <span class="grow">
          <strong>Mends {count(mended)} of {count(damage.length)}.</strong>
          <span class="muted">{gradeLooks[grade].meaning}</span>
        </span>
        <Button
          variant={index === 0 && grade !== 'lossy' ? 'primary' : 'framed'}
          onclick={() => onrepair(grade)}
        >
          Review {grade} repair…
        </Button>
      </li>
    {/each}
  </ul>
{:else if isBeyondRepair(diagnosis)}
  <p>Nothing can be repaired in place. <HintText of={{ hintParts: lastResort(diagnosis) }} /></p>
{/if}

<style>
  .verdict {
    gap: 12px;
  }
  .emblem {
    --icon: 19px;
    width: 36px;
  }
  h2 {
    font-size: 14px;
  }
  ul {
    padding: 0 12px;
    background: var(--panel);
  }
  li {
    padding: 8px 0;
  }
  li + li {
    border-top: 1px solid var(--border);
  }
  .grade {
    flex: 0 0 62px;
  }
</style>
