<script lang="ts">
  import { Tooltip } from 'bits-ui';
  import { onMount } from 'svelte';
  import { host } from '../calls/host';
  import { settings } from '../calls/settings.svelte';
  import { AsyncCall } from '../calls/task.svelte';
  import { handleShortcut, run } from '../state/commands';
  import { windowHandlers } from '../state/hint-handlers';
  import { workspace } from '../state/workspace.svelte';
  import Guard from '../ui/Guard.svelte';
  import Loadable from '../ui/Loadable.svelte';
  import { handleHints } from '../ui/hint-buttons';
  import Dialogs from './Dialogs.svelte';
  import DropZone from './DropZone.svelte';
  import LakeScreen from './LakeScreen.svelte';
  import Welcome from './Welcome.svelte';

  const startup = new AsyncCall<true>();
  handleHints(windowHandlers);

  onMount(() => {
    void startup.run(async () => {
      const { paths, settings: stored } = await host.startup();
      settings.current = stored;
      workspace.startupPaths = paths;
      if (paths[0] !== undefined) workspace.open({ kind: 'folder', path: paths[0] });
      return true;
    });
    return host.desktop?.onCommand(run);
  });

  $effect(() => {
    document.documentElement.dataset.theme = settings.current.theme;
  });
</script>

<svelte:window onkeydown={handleShortcut} />
<svelte:head>
  <title>{workspace.table ? `${workspace.table.name} – Lakewright` : 'Lakewright'}</title>
</svelte:head>

<Tooltip.Provider delayDuration={350} disableHoverableContent ignoreNonKeyboardFocus>
  <div class="app">
    <Loadable task={startup} label="Starting">
      <Guard>
        {#if workspace.isOpen}<LakeScreen />{:else}<Welcome />{/if}
      </Guard>
    </Loadable>
  </div>
  <Dialogs />
  <DropZone />
</Tooltip.Provider>

<style>
  .app {
    display: flex;
    height: 100%;
    isolation: isolate;
  }
</style>
