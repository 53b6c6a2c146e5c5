<!-- @component The base, their commits on the upper rail, and our change on the lower one. -->
<script lang="ts">
  import type { Fork, ConcurrentCommit } from '../../../src-main/contract/conflicts';
  import { count, plural } from '../../../src-main/contract/text';
  import { capitalised } from '../../text/names';
  import { Check, X } from '../../ui/icons';
  import { categoryLooks } from '../history/categories';
  import { fitted, versionText } from './labels';

  interface Props {
    fork: Fork;
    title: string;
    theirName: string | undefined;
    /** The rival whose overlap is shown. */
    focus: ConcurrentCommit | undefined;
    onpick: (rival: ConcurrentCommit) => void;
  }

  const { fork, title, theirName, focus, onpick }: Props = $props();

  const [BASE_X, THEIRS_Y, OURS_Y, HEIGHT] = [34, 52, 122, 164];
  const [NARROWEST, WIDEST, RADIUS] = [96, 220, 13];

  let width = $state(0);
  const isStopped = $derived(fork.verdict === 'conflict');
  const room = $derived(width - BASE_X - 96);
  const shown = $derived.by(() => {
    const clashing = fork.rivals.filter(({ clashes }) => clashes.length > 0);
    const wanted = [...new Set([focus, ...clashing, ...fork.rivals])].filter(Boolean);
    const kept = wanted.slice(0, Math.max(1, Math.floor(room / NARROWEST)));
    return fork.rivals.filter((rival) => kept.includes(rival));
  });
  const hidden = $derived(fork.rivalCount - shown.length);
  const step = $derived(Math.min(WIDEST, room / Math.max(1, shown.length)));
  const xOf = (index: number) => BASE_X + step * (index + 1) - step * 0.12;
  const lastX = $derived(xOf(Math.max(0, shown.length - 1)));
  const endX = $derived(Math.min(width - 30, lastX + Math.max(72, step * 0.7)));
  const culprit = $derived(shown.findIndex(({ clashes }) => clashes.length > 0));
  const oursX = $derived(culprit < 0 ? (xOf(0) + lastX) / 2 : xOf(culprit));
  const OurIcon = $derived(categoryLooks[fork.ours?.category ?? 'other'].icon);
  const label = $derived(
    `${plural(fork.rivalCount, 'commit')} and ${title} start from the same base. ` +
      (isStopped ? 'They conflict.' : 'All can land.'),
  );

  function curve(x1: number, y1: number, x2: number, y2: number): string {
    const middle = (x1 + x2) / 2;
    return `C${middle},${y1} ${middle},${y2} ${x2},${y2}`;
  }

  /** A lightning bolt from a rival down to our change. */
  function bolt(x: number): string {
    const [top, bottom] = [THEIRS_Y + RADIUS + 3, OURS_Y - RADIUS - 3];
    const middle = (top + bottom) / 2;
    if (x !== oursX) return `M${x - 8},${top} L${oursX + RADIUS},${bottom + 6}`;
    return `M${x},${top} L${x - 7},${middle + 3} L${x + 7},${middle - 3} L${x},${bottom}`;
  }
</script>

<div class="card" bind:clientWidth={width}>
  <svg {width} height={HEIGHT} role="img" aria-label={label}>
    {#if width > 0}
      <path class="rail" d="M4,{THEIRS_Y} H{lastX}" />
      <path
        class="rail ours"
        d="M{BASE_X},{THEIRS_Y} {curve(BASE_X, THEIRS_Y, BASE_X + 56, OURS_Y)} H{oursX}"
      />
      <g data-tone={isStopped ? 'danger' : 'success'}>
        {#if !isStopped}<path class="rail" d="M{lastX},{THEIRS_Y} H{endX}" />{/if}
        <path
          class="onward"
          d={isStopped
            ? `M${oursX},${OURS_Y} H${endX}`
            : `M${oursX},${OURS_Y} H${endX - 56} ${curve(endX - 56, OURS_Y, endX, THEIRS_Y)}`}
        />
        <g transform="translate({endX},{isStopped ? OURS_Y : THEIRS_Y})">
          <circle class="end" r="11" />
          <g class="glyph reversed" transform="translate(-7,-7)">
            {#if isStopped}<X size={14} strokeWidth={3} />{:else}<Check
                size={14}
                strokeWidth={3}
              />{/if}
          </g>
          <text class="verdict" y="-19">{isStopped ? 'Stopped' : 'Lands'}</text>
        </g>
      </g>
      <g transform="translate({BASE_X},{THEIRS_Y})">
        <circle class="base" r="7" />
        <text class="strong" y="-33">Base</text>
        <text class="soft" y="-20">{versionText(fork.baseVersion)}</text>
      </g>
      {#each shown as rival, index (rival.id)}
        {const look = $derived(categoryLooks[rival.category])}
        {const clashes = $derived(rival.clashes.length > 0)}
        {#if clashes}<path class={['bolt', { later: index > culprit }]} d={bolt(xOf(index))} />{/if}
        <g
          class="rival"
          role="presentation"
          data-tone={clashes ? 'danger' : 'neutral'}
          transform="translate({xOf(index)},{THEIRS_Y})"
          onclick={() => onpick(rival)}
        >
          {#if rival === focus && shown.length > 1}<circle class="halo" r={RADIUS + 5} />{/if}
          <circle class="node" r={RADIUS} />
          <g class="glyph" transform="translate(-7,-7)"><look.icon size={14} /></g>
          <text class="strong" y="-33">
            {fitted(
              theirName
                ? `${theirName}: ${look.label}`
                : (rival.writer ?? capitalised(rival.operation)),
              step - 8,
            )}
          </text>
          <text class="soft" y="-20">
            {fitted(
              rival.timestamp ? `${versionText(rival.version)} ${look.label}` : 'commits first',
              step - 8,
            )}
          </text>
        </g>
      {/each}
      {#if hidden > 0}
        <text class="soft more" x="6" y={OURS_Y + 4}>+{count(hidden)} more</text>
      {/if}
      <g data-tone="accent" transform="translate({oursX},{OURS_Y})">
        <circle class="node" r={RADIUS} />
        <g class="glyph" transform="translate(-7,-7)"><OurIcon size={14} /></g>
        <text class="strong" y="30">
          {fitted(title, 2 * Math.min(oursX, width - oursX))}
        </text>
      </g>
    {/if}
  </svg>
</div>

<style>
  div {
    overflow: hidden;
    background: var(--panel);
  }
  svg {
    display: block;
  }
  path {
    fill: none;
    stroke-width: 2.5;
    stroke-linecap: round;
    stroke-linejoin: round;
  }
  .rail {
    stroke: var(--border-strong);
  }
  .ours {
    stroke: var(--accent);
  }
  .onward {
    stroke: var(--tone);
    stroke-dasharray: 1 6;
  }
  .bolt {
    stroke: var(--danger);
  }
  .later {
    stroke-width: 1.25;
  }
  .base {
    fill: var(--panel);
    stroke: var(--muted);
    stroke-width: 3;
  }
  .node {
    fill: var(--surface);
    stroke: var(--tone);
    stroke-width: 2;
  }
  .halo {
    fill: var(--tint);
  }
  .end {
    fill: var(--tone);
  }
  .glyph {
    color: var(--tone);
  }
  .reversed {
    color: var(--surface);
  }
  .rival {
    cursor: pointer;
  }
  text {
    fill: var(--text);
    font-size: 11px;
    text-anchor: middle;
  }
  .strong,
  .verdict {
    font-weight: 600;
  }
  .verdict {
    fill: var(--tone);
  }
  .soft {
    fill: var(--muted);
  }
  .more {
    text-anchor: start;
  }
</style>
