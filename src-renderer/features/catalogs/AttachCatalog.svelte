<!-- @component Attaches a catalog and opens it, or finds `table` in it. -->
<script lang="ts">
  import { onDestroy } from 'svelte';
  import type { CallOptions } from '../../../src-main/contract/methods';
  import type { TableEntry } from '../../../src-main/contract/tables';
  import { workspace } from '../../app/workspace.svelte';
  import { host } from '../../calls/host';
  import { query } from '../../calls/query.svelte';
  import { Task } from '../../calls/task.svelte';
  import Banner from '../../ui/Banner.svelte';
  import Button from '../../ui/Button.svelte';
  import Choices from '../../ui/Choices.svelte';
  import Dialog from '../../ui/Dialog.svelte';
  import ErrorText from '../../ui/ErrorText.svelte';
  import { Database } from '../../ui/icons';
  import Waiting from '../../ui/Waiting.svelte';

  const { table, onclose }: { table: TableEntry | undefined; onclose: () => void } = $props();

  const known = query('catalog.list', () => ({}));
  const attaching = new Task<undefined>();
  const form = $state({ uri: '', warehouse: '', token: '', clientId: '', secret: '' });
  let signIn = $state<'none' | 'token' | 'client'>('none');

  onDestroy(() => attaching.reset());

  async function attach(options: CallOptions): Promise<string> {
    const { name } = await host.call(
      'catalog.attach',
      {
        uri: form.uri.trim(),
        warehouse: form.warehouse.trim() || undefined,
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

{#snippet field(label: string, name: keyof typeof form, type: string, placeholder = '')}
  <label class="labelled">
    <span class="caption">{label}</span>
    <span class="field">
      <input
        {type}
        {placeholder}
        bind:value={form[name]}
        required={name !== 'warehouse'}
        autocomplete="off"
        spellcheck="false"
        data-initial-focus={name === 'uri' || undefined}
      />
    </span>
  </label>
{/snippet}

<Dialog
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
  {@render field('URI', 'uri', 'text', 'https://…, postgresql://… or sqlite:///…')}
  {@render field('Warehouse', 'warehouse', 'text', 'Optional')}
  <Choices
    label="Sign-in"
    bind:value={signIn}
    choices={[
      { value: 'none', label: 'No sign-in' },
      { value: 'token', label: 'Token' },
      { value: 'client', label: 'Client credentials' },
    ]}
  />
  {#if signIn === 'token'}
    {@render field('Bearer token', 'token', 'password')}
  {:else if signIn === 'client'}
    {@render field('Client id', 'clientId', 'text')}
    {@render field('Client secret', 'secret', 'password')}
  {/if}
  <p class="muted">Kept in memory until Lakewright quits, and never written to disk.</p>
  {#if attaching.error}<Banner tone="danger" inset>
      <ErrorText error={attaching.error} />
    </Banner>{/if}
  {#snippet footer()}
    <div class="grow">
      {#if attaching.slow}<Waiting label="Connecting" progress={attaching.progress} />{/if}
    </div>
    <Button onclick={onclose}>Cancel</Button>
    <Button type="submit" variant="primary">Attach</Button>
  {/snippet}
</Dialog>
