<!-- @component Adds a connection or edits `saved`, tests it, and opens its lake. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import type { BucketListing, SavedConnection } from '../../../src-main/contract/connections';
  import { bucketUrl } from '../../../src-main/contract/stores';
  import { host } from '../../calls/host';
  import { ownCall } from '../../calls/query.svelte';
  import { settings } from '../../calls/settings.svelte';
  import { AsyncCall } from '../../calls/task.svelte';
  import { workspace } from '../../state/workspace.svelte';
  import { announce } from '../../text/announcer.svelte';
  import Button from '../../ui/Button.svelte';
  import Dialog from '../../ui/Dialog.svelte';
  import ErrorBanner from '../../ui/ErrorBanner.svelte';
  import { watch } from '../../ui/watch.svelte';
  import BucketBrowser from './BucketBrowser.svelte';
  import ConnectionFields from './ConnectionFields.svelte';
  import { ConnectionForm } from './form.svelte';
  import { changing } from './status.svelte';

  const { saved, onclose }: { saved: SavedConnection | undefined; onclose: () => void } = $props();

  let form = $state.raw(new ConnectionForm(untrack(() => saved)));
  const listing = ownCall<BucketListing>();
  const saving = new AsyncCall<undefined>();
  let path = $state.raw<string[]>([]);
  let isRemoving = $state(false);
  /** A bucket that is in the form only because it was looked into. */
  let visited: string | undefined;

  // A test speaks only for the settings that it used.
  watch(
    () => form.accessKey,
    () => listing.reset(),
  );
  watch(
    () => form.buckets[0],
    (bucket) => bucket !== path[0] && listing.reset(),
  );

  function browse(to: string[]): void {
    const [bucket, ...folders] = to;
    const folder = folders.join('/');
    path = to;
    void listing.run(async (options) => {
      const found = await host.call(
        'connection.browse',
        { ...form.access(), bucket, folder },
        options,
      );
      if (bucket === undefined || options.signal?.aborted) return found;
      const isNew = !form.buckets.includes(bucket);
      form.chooseLake(bucket, folder, visited);
      if (bucket !== visited) visited = isNew ? bucket : undefined;
      return found;
    });
  }

  function test(): void {
    const [bucket] = form.buckets;
    browse(bucket === undefined ? [] : [bucket, ...form.folder.split('/').filter(Boolean)]);
  }

  function save(): void {
    if (saving.running) return;
    void saving.run(async () => {
      const { location, secrets } = await changing(host.call('connection.save', form.draft()));
      if (secrets === 'memory')
        announce('There is no keychain, so the secrets last until Lakewright quits.');
      workspace.open({ kind: 'folder', path: location });
      onclose();
    });
  }

  function remove({ id, store, buckets }: SavedConnection): void {
    void saving.run(async () => {
      await changing(host.call('connection.remove', { id }));
      // With the connection gone, the same URL would mean another store's bucket.
      for (const lake of settings.current.recentLakes) {
        if (buckets.some((bucket) => `${lake}/`.startsWith(`${bucketUrl(store, bucket)}/`)))
          settings.forgetLake(lake);
      }
      onclose();
    });
  }
</script>

<Dialog
  title={saved ? `Edit ${saved.name}` : 'Connect to object storage'}
  width={780}
  {onclose}
  onsubmit={save}
>
  <div class="columns">
    <ConnectionFields bind:form />
    <div class="fill"><BucketBrowser {listing} {path} onbrowse={browse} /></div>
  </div>
  {#snippet pinned()}<ErrorBanner error={saving.error} inset />{/snippet}
  {#snippet footer()}
    <div class="grow">
      {#if saved}
        <Button onclick={() => (isRemoving ? remove(saved) : (isRemoving = true))}>
          {isRemoving ? 'Forget it and its secrets' : 'Remove…'}
        </Button>
      {/if}
    </div>
    <Button onclick={test}>Test</Button>
    <Button onclick={onclose}>Cancel</Button>
    <Button type="submit" variant="primary">Save and open</Button>
  {/snippet}
</Dialog>

<style>
  .columns {
    display: grid;
    grid-template-columns: minmax(0, 7fr) minmax(0, 5fr);
    gap: 16px;
    min-height: 340px;
  }
</style>
