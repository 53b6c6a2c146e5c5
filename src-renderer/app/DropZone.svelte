<script lang="ts">
  import { host } from '../calls/host';
  import { run } from '../state/commands';
  import { workspace } from '../state/workspace.svelte';
  import Empty from '../ui/Empty.svelte';
  import { FolderOpen } from '../ui/icons';

  let hovering = $state(false);

  function ondragover(event: DragEvent): void {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    hovering = true;
  }

  function ondrop(event: DragEvent): void {
    const file = event.dataTransfer?.files[0];
    hovering = false;
    if (!file) return;
    event.preventDefault();
    const path = host.desktop?.pathOfDroppedFile(file);
    if (/\.sql$/i.test(file.name))
      workspace.show({ name: 'migration', script: path ? { kind: 'path', path } : file });
    else if (path) run({ name: 'open-path', path });
  }
</script>

<svelte:window
  {ondragover}
  {ondrop}
  ondragleave={(event) => (hovering &&= event.relatedTarget !== null)}
/>

{#if hovering}
  <div>
    <Empty
      icon={FolderOpen}
      tone="accent"
      title={host.desktop ? 'Drop to open' : 'Drop a migration to review it'}
    >
      {host.desktop
        ? 'A lake folder, a table folder, a metadata file or a migration’s .sql file.'
        : 'A browser takes only a .sql file. Name a folder when you run lakewright serve.'}
    </Empty>
  </div>
{/if}

<style>
  div {
    position: fixed;
    inset: 8px;
    z-index: 40;
    display: flex;
    border: 2px dashed var(--accent);
    border-radius: 12px;
    background: color-mix(in srgb, var(--surface) 92%, transparent);
    pointer-events: none;
  }
</style>
