<!-- @component How deep a check went: metadata, then the data files' footers, then their rows. -->
<script lang="ts">
  import type { Depth } from '../../../src-main/contract/doctor';
  import { depthWords } from '../../../src-main/contract/doctor-text';

  const { depth }: { depth: Depth } = $props();

  const STEPS: Record<Depth, string> = { metadata: 'Metadata', footers: 'Footers', rows: 'Rows' };
  const reached = $derived(Object.keys(STEPS).indexOf(depth));
  const { label, meaning } = $derived(depthWords[depth]);
</script>

<span class="scale small" role="img" aria-label="Checked: {label}" title={meaning}>
  {#each Object.values(STEPS) as step, index (step)}
    <span class={{ reached: index <= reached }}>{step}</span>
  {/each}
</span>

<style>
  .scale {
    display: grid;
    flex: none;
    grid-template-columns: repeat(3, 62px);
    gap: 3px;
    color: var(--faint);
    text-align: center;
  }
  .scale > span::before {
    display: block;
    height: 5px;
    margin-bottom: 3px;
    border-radius: 3px;
    background: var(--pressed);
    content: '';
  }
  .reached {
    color: var(--text);
  }
  .scale > .reached::before {
    background: var(--success);
  }
</style>
