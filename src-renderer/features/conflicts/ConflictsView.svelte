<script lang="ts">
  import { RACE_PROPERTY, type StagedRace } from '../../../src-main/contract/conflicts';
  import { host } from '../../calls/host';
  import { AsyncCall } from '../../calls/task.svelte';
  import { getSession } from '../../state/session.svelte';
  import { workspace } from '../../state/workspace.svelte';
  import Button from '../../ui/Button.svelte';
  import Choices from '../../ui/Choices.svelte';
  import ErrorBanner from '../../ui/ErrorBanner.svelte';
  import { Play } from '../../ui/icons';
  import ViewPanel from '../table/ViewPanel.svelte';
  import ExplainError from './ExplainError.svelte';
  import RaceHistory from './RaceHistory.svelte';
  import StagedRaceDialog from './StagedRaceDialog.svelte';
  import WhatIf from './WhatIf.svelte';

  const PARTS = { races: 'Races', 'what-if': 'What if', explain: 'Explain an error' };

  const session = getSession();
  const staged = new AsyncCall<StagedRace>();
  let part = $state('races');
  let history = $state<{ show: (version: string) => void }>();

  async function stageRace(): Promise<void> {
    await staged.run((options) =>
      host.call('conflicts.stageRace', { address: session.address }, options),
    );
    workspace.reloads++;
  }

  function show(version: string): void {
    part = 'races';
    history?.show(version);
  }
</script>

<div class="toolbar">
  <Choices label="Conflict views" choices={PARTS} bind:value={part} />
  <span class="grow"></span>
  {#if session.latest.value?.properties[RACE_PROPERTY] === 'true'}
    <Button
      icon={Play}
      refusal={staged.running ? 'The race is on.' : session.refusal('delete')}
      onclick={stageRace}
    >
      Stage a race
    </Button>
  {/if}
</div>
<ErrorBanner error={staged.error} />
<div class="fill">
  <ViewPanel label="Races" visible={part === 'races'}>
    <RaceHistory bind:this={history} />
  </ViewPanel>
  <ViewPanel label="What if" visible={part === 'what-if'}><WhatIf /></ViewPanel>
  <ViewPanel label="Explain an error" visible={part === 'explain'}>
    <ExplainError onshow={show} />
  </ViewPanel>
</div>
{#if staged.value}<StagedRaceDialog race={staged.value} onclose={() => staged.reset()} />{/if}
