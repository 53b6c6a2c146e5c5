<!-- @component A path that shortens in the middle, so that its last name stays in view. -->
<script lang="ts">
  import { oneLine, splitPath } from '../text/names';

  const { path }: { path: string } = $props();
  const [folder, name] = $derived(splitPath(path));
</script>

<span class="path mono" title={path}>
  <span class="folder truncate muted">{oneLine(folder)}</span><span class="name truncate">
    {oneLine(name)}
  </span>
</span>

<style>
  .path {
    display: flex;
    min-width: 0;
    overflow: hidden;
  }
  .folder:not(:empty) {
    min-width: 2ch;
  }
  .name {
    flex: none;
    max-width: 100%;
  }
  .folder:not(:empty) + .name {
    max-width: calc(100% - 2ch);
  }
</style>
