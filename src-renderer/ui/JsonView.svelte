<script lang="ts">
  import { indentJson } from '../text/json';

  const { json }: { json: string } = $props();

  /** An element for each token would stall the window on a very large value. */
  const MAX_COLOURED = 5000;
  const tokens = $derived(indentJson(json));
</script>

<pre class="wrap">{#if tokens.length > MAX_COLOURED}{tokens
      .map(({ text }) => text)
      .join('')}{:else}{#each tokens as { kind, text }, index (index)}<span data-kind={kind}
        >{text}</span
      >{/each}{/if}</pre>

<style>
  pre {
    line-height: 1.6;
  }
  [data-kind='key'] {
    color: var(--accent);
  }
  [data-kind='string'] {
    color: var(--success);
  }
  [data-kind='number'] {
    color: var(--warning);
  }
  [data-kind='literal'] {
    color: var(--violet);
  }
  [data-kind='plain'] {
    color: var(--muted);
  }
</style>
