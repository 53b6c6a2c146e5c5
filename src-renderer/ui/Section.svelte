<script lang="ts">
  import type { Snippet } from 'svelte';

  interface Props {
    title: string;
    detail?: string | undefined;
    card?: boolean;
    children: Snippet;
  }

  const { title, detail, card = false, children }: Props = $props();
</script>

<section class={['lines', { card }]} aria-label={title}>
  <header class="row spaced">
    <h3>{title}</h3>
    {#if detail}<span class="grow muted truncate">{detail}</span>{/if}
  </header>
  {@render children()}
</section>

<style>
  section {
    gap: 7px;
  }
  .card {
    gap: 10px;
    padding: 12px 14px;
  }
</style>
