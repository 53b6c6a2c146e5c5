<!-- @component The top line of a table's or a lake's screen. -->
<script lang="ts">
  import type { Snippet } from 'svelte';

  const { title, children }: { title: string; children: Snippet } = $props();
</script>

<header class="row spaced">
  <h1 class="truncate" {title}>{title}</h1>
  {@render children()}
</header>

<style>
  header {
    flex: none;
    height: 40px;
    padding: 4px 10px 0 16px;
  }
  h1 {
    font-size: 15px;
    letter-spacing: -0.01em;
  }
</style>
