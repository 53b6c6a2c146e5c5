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

<section class={{ card }} aria-label={title}>
  <header class="row">
    <h3>{title}</h3>
    {#if detail}<span class="muted truncate">{detail}</span>{/if}
  </header>
  {@render children()}
</section>

<style>
  section {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    align-content: start;
    gap: 7px;
  }
  header {
    gap: 8px;
  }
  .card {
    gap: 10px;
    padding: 12px 14px;
    border: 1px solid var(--border);
    border-radius: 8px;
  }
</style>
