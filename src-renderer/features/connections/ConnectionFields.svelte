<script lang="ts">
  import { connectionColours } from '../../../src-main/contract/connections';
  import { storeDescriptions, takesSecrets } from '../../../src-main/contract/stores';
  import type { StoreField } from '../../../src-main/contract/stores/description';
  import { capitalised } from '../../text/names';
  import Choices from '../../ui/Choices.svelte';
  import Field from '../../ui/Field.svelte';
  import { toneOf } from './colours';
  import type { ConnectionForm } from './form.svelte';

  let { form = $bindable() }: { form: ConnectionForm } = $props();

  const store = $derived(storeDescriptions[form.kind]);

  function labelsOf<Key extends string>(choices: Record<Key, { label: string }>) {
    const entries = Object.entries<{ label: string }>(choices);
    return Object.fromEntries(entries.map(([key, { label }]) => [key, label])) as Record<
      Key,
      string
    >;
  }
</script>

{#snippet fields(rows: StoreField[][])}
  {#each rows as row (row[0]?.name)}
    <div class={{ pair: row.length > 1 }}>
      {#each row as { name, label, placeholder, secret, control, choices } (name)}
        {#if control === 'switch'}
          <label class="row">
            <input type="checkbox" bind:checked={form.switches[name]} />
            {label}
          </label>
        {:else if choices}
          <label class="labelled">
            <span class="caption">{label}</span>
            <select
              class="field"
              bind:value={() => form.text[name] ?? '', (value) => (form.text[name] = value)}
            >
              {#each Object.entries(choices) as [value, text] (value)}
                <option {value}>{text}</option>
              {/each}
            </select>
          </label>
        {:else}
          <Field
            {label}
            type={control ?? 'text'}
            placeholder={secret === 'needed' && form.keepsSecrets ? 'Unchanged' : placeholder}
            bind:value={form.text[name]}
          />
        {/if}
      {/each}
    </div>
  {/each}
{/snippet}

<div class="stack">
  <div class="pair">
    <Field label="Name" placeholder="Production" bind:value={form.name} data-initial-focus />
    <div class="labelled">
      <span class="caption" aria-hidden="true">Colour</span>
      <div class="row colours" role="radiogroup" aria-label="Colour">
        {#each connectionColours as colour (colour)}
          <input
            type="radio"
            name="colour"
            value={colour}
            data-tone={toneOf[colour]}
            aria-label={capitalised(colour)}
            bind:group={form.colour}
          />
        {/each}
      </div>
    </div>
  </div>
  <Choices label="Store" bind:value={form.kind} choices={labelsOf(storeDescriptions)} />
  {@render fields(form.storeRows)}
  <Choices label="Sign-in" bind:value={form.signIn} choices={labelsOf(store.signIns)} />
  {@render fields(form.signInRows)}
  <Field
    label={store.bucketsLabel}
    placeholder="Names, with commas between"
    bind:value={form.bucketNames}
    oninput={() => (form.folder = '')}
  />
  <p class="muted">
    It reaches only these, and starts read-only.
    {#if takesSecrets(form)}Secrets go into the system’s keychain. With no keychain, they last until
      Lakewright quits.{/if}
  </p>
</div>

<style>
  .stack {
    gap: 10px;
  }
  .stack > :global(*) {
    flex: none;
  }
  .colours {
    gap: 9px;
    height: var(--control);
    padding-left: 3px;
  }
  .colours input {
    width: 16px;
    height: 16px;
    border-radius: 50%;
    background: var(--tone);
    appearance: none;
  }
  .colours input:checked {
    box-shadow:
      0 0 0 2px var(--surface),
      0 0 0 3.5px var(--tone);
    outline-offset: 4px;
  }
</style>
