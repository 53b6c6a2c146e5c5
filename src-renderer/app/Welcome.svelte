<script lang="ts">
  import logo from '../../resources/icon.svg';
  import { host } from '../calls/host';
  import { query } from '../calls/query.svelte';
  import { settings } from '../calls/settings.svelte';
  import SavedConnections from '../features/connections/SavedConnections.svelte';
  import { savedConnections } from '../features/connections/status.svelte';
  import SuccessBanner from '../features/plan/SuccessBanner.svelte';
  import { run } from '../state/commands';
  import { workspace } from '../state/workspace.svelte';
  import { baseName } from '../text/names';
  import Button from '../ui/Button.svelte';
  import ErrorBanner from '../ui/ErrorBanner.svelte';
  import { Cloud, Database, FileText, Folder, FolderOpen, Plug, Sparkles, X } from '../ui/icons';
  import WelcomeItem from '../ui/WelcomeItem.svelte';
  import StatusBar from './StatusBar.svelte';

  const catalogs = query('catalog.list', () => ({}));
  const connections = savedConnections();
  const isConnection = (path: string) =>
    connections.value?.some(({ location }) => location === path);
  const folders = $derived(
    host.desktop
      ? settings.current.recentLakes.filter((path) => !isConnection(path))
      : workspace.startupPaths,
  );
</script>

<SuccessBanner />
<main class="scroll">
  <div class="page stack">
    <header class="row">
      <img src={logo} alt="" width="56" height="56" />
      <div>
        <h1>Lakewright</h1>
        <p class="muted">See what happened to a Delta or Iceberg table, and put it right.</p>
      </div>
    </header>

    <ul class="start pair">
      {#if host.desktop}
        <WelcomeItem
          icon={FolderOpen}
          title="Open a folder"
          detail="A lake or one table. You can also drop it here."
          onclick={() => run({ name: 'open-folder' })}
        />
        <WelcomeItem
          icon={Cloud}
          title="Connect to object storage"
          detail="S3, MinIO, R2 or Azure."
          onclick={() => run({ name: 'connect' })}
        />
      {/if}
      {#if host.desktop || folders.length === 0}<WelcomeItem
          icon={Sparkles}
          title="Try the demo lake"
          detail="A shop’s orders, with a bad load to find and undo."
          onclick={() => workspace.openDemo()}
        />{/if}
      <WelcomeItem
        icon={Plug}
        title="Attach a catalog"
        detail="Iceberg REST, PostgreSQL or SQLite."
        onclick={() => run({ name: 'attach-catalog' })}
      />
      {#if host.desktop}
        <WelcomeItem
          icon={FileText}
          title="Open a saved plan"
          detail="Review a change that was planned earlier."
          onclick={() => run({ name: 'open-plan' })}
        />
      {/if}
    </ul>

    {#if connections.error}
      <ErrorBanner error={connections.error} tone="warning" inset />
    {:else if connections.value?.length}
      <section>
        <h2 class="caption">Connections</h2>
        <SavedConnections connections={connections.value} />
      </section>
    {/if}

    {#if folders.length > 0}
      <section>
        <h2 class="caption">{host.desktop ? 'Recent' : 'Served folders'}</h2>
        <ul>
          {#each folders as path (path)}
            <WelcomeItem
              compact
              icon={Folder}
              title={baseName(path)}
              detail={path}
              onclick={() => workspace.open({ kind: 'folder', path })}
            >
              {#if host.desktop}<Button
                  icon={X}
                  tip="Remove from recent"
                  onclick={() => settings.forgetLake(path)}
                />{/if}
            </WelcomeItem>
          {/each}
        </ul>
      </section>
    {/if}

    {#if catalogs.error}
      <ErrorBanner error={catalogs.error} tone="warning" inset />
    {:else if catalogs.value?.length}
      <section>
        <h2 class="caption">Catalogs</h2>
        <ul>
          {#each catalogs.value as { name, uri, source } (name)}
            <WelcomeItem
              compact
              icon={Database}
              title={name}
              detail="{uri} · {source}"
              onclick={() => workspace.open({ kind: 'catalog', name })}
            />
          {/each}
        </ul>
      </section>
    {/if}

    <p class="muted">
      Looking never changes a table. Every change is shown to you as a plan first.
    </p>
  </div>
</main>
<StatusBar />

<style>
  main {
    display: flex;
    padding: 28px;
  }
  .page {
    gap: 24px;
    width: 720px;
    margin: auto;
  }
  header {
    gap: 14px;
  }
  h1 {
    font-size: 22px;
    letter-spacing: -0.02em;
    line-height: 1.25;
  }
  header p {
    font-size: 13px;
  }
  h2 {
    margin-bottom: 6px;
  }
  .start > :global(:last-child:nth-child(odd)) {
    grid-column: span 2;
  }
</style>
