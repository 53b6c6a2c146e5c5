<script lang="ts">
  import Field from '../../ui/Field.svelte';
  import { clusterForm } from './cluster.svelte';

  interface Props {
    /** The table's name on the cluster. */
    table: string;
    /** What an empty name stands for. */
    usualTable?: string | undefined;
    disabled?: boolean;
  }

  let { table = $bindable(), usualTable, disabled = false }: Props = $props();
</script>

<fieldset class="stack spaced" {disabled}>
  <div class="pair">
    <Field
      label="Spark Connect address"
      placeholder="sc://host:443/;use_ssl=true"
      mono
      data-initial-focus
      bind:value={clusterForm.url}
    />
    <Field
      label="Token"
      type="password"
      placeholder="Optional; never saved"
      bind:value={clusterForm.token}
    />
  </div>
  <Field label="The table's name on the cluster" placeholder={usualTable} mono bind:value={table} />
  <details open={clusterForm.certificate !== ''}>
    <summary class="muted">Trust a private certificate</summary>
    <textarea
      class="field mono"
      bind:value={clusterForm.certificate}
      aria-label="Certificate"
      placeholder="-----BEGIN CERTIFICATE-----"
      spellcheck="false"></textarea>
  </details>
</fieldset>

<style>
  fieldset {
    margin: 0;
    padding: 0;
    border: 0;
  }
  .pair {
    grid-template-columns: 3fr 2fr;
  }
  textarea {
    height: 64px;
    margin-top: 4px;
    resize: none;
  }
</style>
