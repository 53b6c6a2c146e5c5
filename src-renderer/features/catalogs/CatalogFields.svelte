<script lang="ts">
  import Choices from '../../ui/Choices.svelte';
  import Field from '../../ui/Field.svelte';
  import type { CatalogForm } from './form.svelte';

  let { form = $bindable(), onkind }: { form: CatalogForm; onkind: () => void } = $props();

  const PROFILE_REGION = 'The profile’s, if empty';

  function choose(kind: CatalogForm['kind']): void {
    form.kind = kind;
    onkind();
  }
</script>

<Choices
  label="Kind"
  bind:value={() => form.kind, choose}
  choices={{ uri: 'REST, PostgreSQL or SQLite', glue: 'AWS Glue' }}
/>
{#if form.kind === 'glue'}
  <div class="pair">
    <Field label="Region" placeholder={PROFILE_REGION} bind:value={form.text.region} />
    <Field
      label="Catalog id"
      placeholder="Your own account, if empty"
      bind:value={form.text.catalogId}
    />
  </div>
  <div class="pair">
    <Field label="Endpoint" placeholder="Empty for AWS" bind:value={form.text.endpoint} />
    <Field label="Warehouse" placeholder="Optional" bind:value={form.text.warehouse} />
  </div>
{:else}
  <Field
    label="URI"
    placeholder="https://…, postgresql://… or sqlite:///…"
    required
    data-initial-focus
    bind:value={form.text.uri}
  />
  <Field label="Warehouse" placeholder="Optional" bind:value={form.text.warehouse} />
  <Choices
    label="Sign-in"
    bind:value={form.signIn}
    choices={{ none: 'No sign-in', token: 'Token', client: 'Client credentials', aws: 'AWS SigV4' }}
  />
  {#if form.signIn === 'token'}
    <Field label="Bearer token" type="password" required bind:value={form.text.token} />
  {:else if form.signIn === 'client'}
    <Field label="Client id" required bind:value={form.text.clientId} />
    <Field label="Client secret" type="password" required bind:value={form.text.secret} />
  {:else if form.signIn === 'aws'}
    <div class="pair">
      <Field
        label="Signing name"
        placeholder={form.signing.service ?? 'execute-api'}
        bind:value={form.text.service}
      />
      <Field
        label="Region"
        placeholder={form.signing.region ?? PROFILE_REGION}
        bind:value={form.text.region}
      />
    </div>
  {/if}
{/if}
{#if form.kind === 'glue' || form.signIn === 'aws'}
  <Choices
    label="AWS credentials"
    bind:value={form.awsSignIn}
    choices={{ chain: 'Profile or environment', keys: 'Access keys' }}
  />
  {#if form.awsSignIn === 'chain'}
    <Field label="Profile" placeholder="The default, SSO too" bind:value={form.text.profile} />
  {:else}
    <div class="pair">
      <Field label="Access key id" required bind:value={form.text.accessKeyId} />
      <Field
        label="Secret access key"
        type="password"
        required
        bind:value={form.text.secretAccessKey}
      />
    </div>
    <Field
      label="Session token"
      type="password"
      placeholder="Optional"
      bind:value={form.text.sessionToken}
    />
  {/if}
{/if}
