<!-- @component The outcome of testing a connection: its buckets or one folder's folders, to walk through. -->
<script lang="ts">
  import type { BucketListing } from '../../../src-main/contract/connections';
  import { plural } from '../../../src-main/contract/text';
  import type { AsyncCall } from '../../calls/task.svelte';
  import Button from '../../ui/Button.svelte';
  import ErrorBanner from '../../ui/ErrorBanner.svelte';
  import PathText from '../../ui/PathText.svelte';
  import Waiting from '../../ui/Waiting.svelte';
  import { ArrowUp, CircleCheck, Cloud, Folder } from '../../ui/icons';

  interface Props {
    listing: AsyncCall<BucketListing>;
    /** The bucket, then its folders. Empty for the list of buckets. */
    path: string[];
    onbrowse: (path: string[]) => void;
  }

  const { listing, path, onbrowse }: Props = $props();

  let pane = $state<HTMLElement>();
  const shown = $derived(listing.value);

  /** The pressed button is about to be removed, so the focus is moved first. */
  function go(to: string[]): void {
    if (listing.running) return;
    pane?.focus();
    onbrowse(to);
  }
</script>

<section class="fill box" aria-label="Browse">
  {#if shown ?? listing.error}
    <header class="row ruled">
      <Button
        icon={ArrowUp}
        tip="Up"
        refusal={path.length === 0 ? 'This is the top.' : undefined}
        onclick={() => go(path.slice(0, -1))}
      />
      <div class="grow">
        {#if path.length > 0}<PathText path={path.join('/')} />{:else}All buckets{/if}
      </div>
    </header>
  {/if}
  <div class="scroll" tabindex="-1" bind:this={pane}>
    {#if listing.slow}
      <div class="note"><Waiting label="Connecting" progress={null} /></div>
    {:else if listing.error}
      <ErrorBanner error={listing.error} inset />
    {:else if shown}
      {#each shown.folders as name (name)}
        <button type="button" class="menu-item" onclick={() => go([...path, name])}>
          {#if shown.location === null}<Cloud />{:else}<Folder />{/if}
          <span class="truncate">{name}</span>
        </button>
      {/each}
    {:else}
      <div class="note muted">
        <Cloud />
        <p>Test the connection to browse it, and to choose the folder that it opens.</p>
      </div>
    {/if}
  </div>
  {#if shown}
    <p class="footer" role="status" data-tone="success">
      <span class="row toned"><CircleCheck /> Connected</span>
      {#if shown.location === null}
        {plural(shown.folders.length, 'bucket')}
      {:else}
        {plural(shown.folders.length, 'folder')}, {plural(shown.files, 'file')}{shown.hasMore
          ? ' and more'
          : ''}
      {/if}
    </p>
  {/if}
</section>

<style>
  section {
    position: absolute;
    inset: 0;
    background: var(--panel);
  }
  header {
    padding: 3px 8px 3px 3px;
  }
  .scroll {
    padding: 4px;
    outline: none;
  }
  .note {
    display: grid;
    place-content: center;
    justify-items: center;
    gap: 8px;
    height: 100%;
    padding: 0 28px;
    text-align: center;
  }
</style>
