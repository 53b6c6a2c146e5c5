<!-- @component Attaches a catalog and opens it, or finds `table` in it. -->
<script lang="ts">
  import type { CallOptions } from '../../../src-main/contract/methods';
  import type { TableEntry } from '../../../src-main/contract/tables';
  import { host } from '../../calls/host';
  import { ownCall, query } from '../../calls/query.svelte';
  import { workspace } from '../../state/workspace.svelte';
  import ErrorBanner from '../../ui/ErrorBanner.svelte';
  import FormDialog from '../../ui/FormDialog.svelte';
  import { Database } from '../../ui/icons';
  import CatalogFields from './CatalogFields.svelte';
  import { CatalogForm } from './form.svelte';

  const { table, onclose }: { table: TableEntry | undefined; onclose: () => void } = $props();

  const known = query('catalog.list', () => ({}));
  const attaching = ownCall<undefined>();
  let form = $state(new CatalogForm());

  async function attach(options: CallOptions): Promise<string> {
    const input = form.attachment(known.value?.map(({ name }) => name) ?? []);
    return (await host.call('catalog.attach', input, options)).name;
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
  <CatalogFields bind:form onkind={() => attaching.reset()} />
  <p class="muted">Kept in memory until Lakewright quits, and never written to disk.</p>
  {#snippet pinned()}<ErrorBanner error={attaching.error} inset />{/snippet}
</FormDialog>
