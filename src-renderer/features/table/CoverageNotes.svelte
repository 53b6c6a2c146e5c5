<!-- @component Where the history that an answer rests on is incomplete. -->
<script lang="ts">
  import type { Coverage } from '../../../src-main/contract/tracing';
  import { Info } from '../../ui/icons';

  const { coverage }: { coverage: Coverage | undefined } = $props();
</script>

{#if coverage?.notes.length}
  <p class="row small muted" role="note">
    <Info /><span class="grow">{coverage.notes.join(' ')}</span>
  </p>
{/if}

<style>
  p {
    flex: none;
    padding: 4px 16px;
    overflow-wrap: anywhere;
    --icon: 12px;
  }
</style>
