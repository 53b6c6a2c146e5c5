<!-- @component Every commit in one strip, with the part on screen marked. Dragging moves that part. -->
<script lang="ts">
  import { isContended } from '../../../src-main/contract/conflict-text';
  import type { TrailState } from './trail.svelte';

  const { trail, width }: { trail: TrailState; width: number } = $props();

  const [HEIGHT, BAR, NARROWEST] = [26, 4, 6];
  const { commits, range } = $derived(trail);
  const bars = $derived.by(() => {
    const length = Math.max(1, Math.min(commits.length, Math.floor(width / BAR)));
    const edge = (bar: number) => Math.floor((bar * commits.length) / length);
    return Array.from({ length }, (_, bar) => {
      const own = commits.slice(edge(bar), edge(bar + 1));
      return own.filter(isContended).length / own.length;
    });
  });
  const outline = $derived(
    bars
      .map(
        (share, bar) =>
          `M${((bar + 0.5) * width) / bars.length},${HEIGHT} v${-2 - share * (HEIGHT - 5)}`,
      )
      .join(''),
  );
  const scale = $derived(width / commits.length);
  const span = $derived(Math.max(NARROWEST, (range.to - range.from) * scale));

  function move(event: PointerEvent & { currentTarget: SVGSVGElement }): void {
    if (event.buttons !== 1) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    trail.show((event.clientX - event.currentTarget.getBoundingClientRect().left) / scale);
  }
</script>

<svg {width} height={HEIGHT} role="presentation" onpointerdown={move} onpointermove={move}>
  <path d={outline} />
  <rect
    x={Math.min(width - span, range.from * scale)}
    y="1"
    width={span - 1}
    height={HEIGHT - 2}
    rx="3"
  />
</svg>

<style>
  svg {
    display: block;
    border-radius: 4px;
    background: var(--panel);
    cursor: ew-resize;
  }
  path {
    stroke: var(--faint);
    stroke-width: 2.5;
    opacity: 0.6;
  }
  rect {
    fill: var(--accent-soft);
    stroke: var(--accent);
    stroke-width: 1.5;
  }
</style>
