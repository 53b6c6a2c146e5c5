<script lang="ts">
  import type { SizeBucket } from '../../../src-main/contract/tables';
  import { bytes, count, plural } from '../../../src-main/contract/text';

  const { buckets }: { buckets: SizeBucket[] } = $props();

  const BASE = 92;
  const TALLEST = 74;
  const most = $derived(Math.max(0, ...buckets.map(({ files }) => files)));
  const slot = $derived(100 / buckets.length);
  const bound = ({ from, to }: SizeBucket) => (to === null ? `≥ ${bytes(from)}` : `< ${bytes(to)}`);
  const describe = (bucket: SizeBucket) => `${plural(bucket.files, 'file')} ${bound(bucket)}`;
</script>

{#if most === 0}
  <p class="muted">The table has no data files.</p>
{:else}
  <svg width="100%" height={BASE + 18} role="img" aria-label={buckets.map(describe).join(', ')}>
    {#each buckets as bucket, index (bucket.from)}
      {const height = $derived(Math.max(2, (bucket.files / most) * TALLEST))}
      {const middle = $derived(`${(index + 0.5) * slot}%`)}
      {#if bucket.files > 0}
        <rect
          x="{(index + 0.16) * slot}%"
          y={BASE - height}
          width="{slot * 0.68}%"
          {height}
          rx="2"
        />
        <text class="count" x={middle} y={BASE - height - 5}>{count(bucket.files)}</text>
      {/if}
      {#if bucket.to !== null}
        <line x1="{(index + 1) * slot}%" x2="{(index + 1) * slot}%" y1={BASE} y2={BASE + 4} />
        <text x="{(index + 1) * slot}%" y={BASE + 15}>{bytes(bucket.to)}</text>
      {/if}
    {/each}
    <line x2="100%" y1={BASE + 0.5} y2={BASE + 0.5} />
  </svg>
{/if}

<style>
  rect {
    fill: var(--accent);
    opacity: 0.75;
  }
  line {
    stroke: var(--border-strong);
  }
  text {
    fill: var(--muted);
    font-size: 9px;
    text-anchor: middle;
  }
  .count {
    fill: var(--text);
    font-size: 11px;
  }
</style>
