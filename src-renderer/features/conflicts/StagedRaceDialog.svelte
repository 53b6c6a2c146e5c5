<script lang="ts">
  import type { StagedRace } from '../../../src-main/contract/conflicts';
  import Button from '../../ui/Button.svelte';
  import Dialog from '../../ui/Dialog.svelte';
  import ForkView from './ForkView.svelte';

  const { race, onclose }: { race: StagedRace; onclose: () => void } = $props();
</script>

<Dialog title="{race.loser} lost the race" width={680} {onclose}>
  <p>{race.steps.join(' ')}</p>
  <ForkView fork={race.fork} title={race.loser} ourName={race.loser} />
  {#snippet footer()}
    <Button data-initial-focus variant="primary" onclick={onclose}>Done</Button>
  {/snippet}
</Dialog>
