<!-- @component The indent and disclosure arrow that start a tree row. `open` is undefined for a leaf. -->
<script lang="ts">
  import { ChevronDown, ChevronRight } from './icons';

  const { depth, open }: { depth: number; open: boolean | undefined } = $props();
</script>

<span class="muted" style:margin-left="{depth * 14 - 4}px">
  {#if open}<ChevronDown />{:else if open === false}<ChevronRight />{/if}
</span>

<style>
  span {
    display: flex;
    flex: 0 0 12px;
  }
</style>
