<script lang="ts">
  import type { Snippet } from 'svelte';

  interface Props {
    title: string;
    subtitle: string;
    icon?: Snippet;
    children: Snippet;
  }

  const { title, subtitle, icon, children }: Props = $props();
</script>

<header class="row">
  {@render icon?.()}
  <div class="text grow">
    <h2 class="truncate">{title}</h2>
    <p class="muted truncate" title={subtitle}>{subtitle}</p>
  </div>
  {@render children()}
</header>

<style>
  header {
    flex: none;
    padding: 8px 10px 8px 12px;
    border-bottom: 1px solid var(--border);
  }
  .text {
    margin-left: 4px;
  }
  h2 {
    font-size: 13px;
  }
  p {
    font-size: 11px;
  }
</style>
