<script lang="ts">
  import { connectionColours, takesSecrets } from '../../../src-main/contract/connections';
  import { capitalised } from '../../text/names';
  import Choices from '../../ui/Choices.svelte';
  import Field from '../../ui/Field.svelte';
  import { toneOf } from './colours';
  import type { ConnectionForm } from './form.svelte';

  let { form = $bindable() }: { form: ConnectionForm } = $props();

  const kept = $derived(form.keepsSecrets ? 'Unchanged' : '');
</script>

{#snippet field(label: string, name: keyof typeof form.text, placeholder = '', type = 'text')}
  <Field
    {label}
    {type}
    {placeholder}
    bind:value={form.text[name]}
    oninput={() => name === 'buckets' && (form.folder = '')}
    data-initial-focus={name === 'name' || undefined}
  />
{/snippet}

<div class="stack">
  <div class="pair">
    {@render field('Name', 'name', 'Production')}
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
  <Choices
    label="Store"
    bind:value={form.kind}
    choices={{ s3: 'S3 or compatible', azure: 'Azure' }}
  />
  {#if form.kind === 's3'}
    <div class="pair">
      {@render field('Endpoint', 'endpoint', 'Empty for AWS')}
      {@render field('Region', 'region', 'Detected if empty')}
    </div>
    {#if form.text.endpoint.trim()}
      <label class="row">
        <input type="checkbox" bind:checked={form.pathStyle} /> Path style, as MinIO needs
      </label>
    {/if}
    <Choices
      label="Sign-in"
      bind:value={form.s3SignIn}
      choices={{ chain: 'Profile or environment', keys: 'Access keys', anonymous: 'Public' }}
    />
    {#if form.s3SignIn === 'keys'}
      <div class="pair">
        {@render field('Access key id', 'accessKeyId', kept)}
        {@render field('Secret access key', 'secretAccessKey', kept, 'password')}
      </div>
    {/if}
    {#if form.s3SignIn !== 'anonymous'}
      <div class="pair">
        {#if form.s3SignIn === 'keys'}
          {@render field('Session token', 'sessionToken', 'Optional', 'password')}
        {:else}
          {@render field('Profile', 'profile', 'The default, SSO too')}
        {/if}
        {@render field('Role to assume', 'roleArn', 'Optional ARN')}
      </div>
    {/if}
  {:else}
    <div class="pair">
      {@render field('Storage account', 'account')}
      {@render field('Endpoint', 'endpoint', 'Empty for the public cloud')}
    </div>
    <Choices
      label="Sign-in"
      bind:value={form.azureSignIn}
      choices={{ chain: 'Default credential', key: 'Account key', sas: 'SAS', anonymous: 'Public' }}
    />
    {#if form.azureSignIn === 'key'}
      {@render field('Account key', 'accountKey', kept, 'password')}
    {:else if form.azureSignIn === 'sas'}
      {@render field('SAS token', 'sasToken', kept, 'password')}
    {/if}
  {/if}
  {@render field(
    form.kind === 's3' ? 'Buckets' : 'Containers',
    'buckets',
    'Names, with commas between',
  )}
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
