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

<header class="row ruled">
  {@render icon?.()}
  <div class="text grow">
    <h2 class="truncate">{title}</h2>
    <p class="small muted truncate" title={subtitle}>{subtitle}</p>
  </div>
  {@render children()}
</header>

<style>
  header {
    padding: 8px 10px 8px 12px;
  }
  .text {
    margin-left: 4px;
  }
  h2 {
    font-size: 13px;
  }
</style>
