<!-- @component Attaches a catalog and opens it, or finds `table` in it. -->
<script lang="ts">
  import type { CallOptions } from '../../../src-main/contract/methods';
  import type { TableEntry } from '../../../src-main/contract/tables';
  import { host } from '../../calls/host';
  import { ownCall, query } from '../../calls/query.svelte';
  import { fullPath } from '../../state/paths';
  import { workspace } from '../../state/workspace.svelte';
  import { optional } from '../../text/names';
  import Choices from '../../ui/Choices.svelte';
  import ErrorBanner from '../../ui/ErrorBanner.svelte';
  import Field from '../../ui/Field.svelte';
  import FormDialog from '../../ui/FormDialog.svelte';
  import { Database } from '../../ui/icons';

  const { table, onclose }: { table: TableEntry | undefined; onclose: () => void } = $props();

  const known = query('catalog.list', () => ({}));
  const attaching = ownCall<undefined>();
  const form = $state({ uri: '', warehouse: '', token: '', clientId: '', secret: '' });
  let signIn = $state<'none' | 'token' | 'client'>('none');

  /** A SQLite catalog is a path, by itself or after its scheme. A name or a server is not. */
  function fullUri(uri: string): string {
    const [, scheme, path] = /^(sqlite[\w+]*:\/\/\/|jdbc:sqlite:)([^:]+)$/i.exec(uri) ?? [];
    if (scheme && path) return scheme + fullPath(path);
    const isName = known.value?.some(({ name }) => name === uri);
    return isName || /[:@=]/.test(uri) ? uri : fullPath(uri);
  }

  async function attach(options: CallOptions): Promise<string> {
    const uri = fullUri(form.uri.trim());
    const { name } = await host.call(
      'catalog.attach',
      {
        uri,
        // To a REST catalog, a warehouse is a name.
        warehouse: optional(/^https?:/i.test(uri) ? form.warehouse : fullPath(form.warehouse)),
        token: signIn === 'token' ? form.token : undefined,
        credential: signIn === 'client' ? `${form.clientId}:${form.secret}` : undefined,
      },
      options,
    );
    return name;
  }

  function use(knownName?: string): void {
    void attaching.run(async (options) => {
      const name = knownName ?? (await attach(options));
      if (table) {
        const input = { address: table.address, catalog: name };
        workspace.readdress(table, await host.call('catalog.locate', input, options));
      } else {
        workspace.open({ kind: 'catalog', name });
      }
      onclose();
    });
  }
</script>

<FormDialog
  action="Attach"
  work={{ task: attaching, label: 'Connecting' }}
  title={table ? `Attach the catalog of ${table.name}` : 'Attach a catalog'}
  width={480}
  {onclose}
  onsubmit={() => use()}
>
  {#if known.value?.length}
    <div>
      <h3 class="caption">Known catalogs</h3>
      {#each known.value as { name, uri } (name)}
        <button type="button" class="menu-item" onclick={() => use(name)}>
          <Database /><span class="truncate">{name}</span><span class="grow truncate mono muted">
            {uri}
          </span>
        </button>
      {/each}
    </div>
  {/if}
  <Field
    label="URI"
    placeholder="https://…, postgresql://… or sqlite:///…"
    required
    data-initial-focus
    bind:value={form.uri}
  />
  <Field label="Warehouse" placeholder="Optional" bind:value={form.warehouse} />
  <Choices
    label="Sign-in"
    bind:value={signIn}
    choices={{ none: 'No sign-in', token: 'Token', client: 'Client credentials' }}
  />
  {#if signIn === 'token'}
    <Field label="Bearer token" type="password" required bind:value={form.token} />
  {:else if signIn === 'client'}
    <Field label="Client id" required bind:value={form.clientId} />
    <Field label="Client secret" type="password" required bind:value={form.secret} />
  {/if}
  <p class="muted">Kept in memory until Lakewright quits, and never written to disk.</p>
  {#snippet pinned()}<ErrorBanner error={attaching.error} inset />{/snippet}
</FormDialog>
