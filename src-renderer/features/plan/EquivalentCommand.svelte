<script lang="ts">
  import CopyButton from '../../ui/CopyButton.svelte';

  const { command }: { command: string } = $props();
</script>

<div class="row">
  <!-- A line would otherwise break after a flag’s dashes. -->
  <code class="grow wrap" role="group" aria-label="Equivalent command">
    {#each command.split(/(--[a-z-]+)/) as part, index (index)}<span
        class={{ nowrap: index % 2 === 1 }}
      >
        {part}
      </span>{/each}
  </code>
  <CopyButton text={command} what="the command" />
</div>

<style>
  div {
    padding: 3px 3px 3px 10px;
    border-radius: var(--radius);
    background: var(--hover);
  }
</style>
