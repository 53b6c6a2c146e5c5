<script lang="ts">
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

<fieldset class="stack" {disabled}>
  <div class="pair">
    <label class="labelled">
      <span class="caption">Spark Connect address</span>
      <span class="field mono">
        <input
          bind:value={clusterForm.url}
          placeholder="sc://host:443/;use_ssl=true"
          autocomplete="off"
          spellcheck="false"
          data-initial-focus
        />
      </span>
    </label>
    <label class="labelled">
      <span class="caption">Token</span>
      <span class="field">
        <input
          type="password"
          bind:value={clusterForm.token}
          placeholder="Optional; never saved"
          autocomplete="off"
        />
      </span>
    </label>
  </div>
  <label class="labelled">
    <span class="caption">The table's name on the cluster</span>
    <span class="field mono">
      <input bind:value={table} placeholder={usualTable} spellcheck="false" />
    </span>
  </label>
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
    gap: 8px;
    margin: 0;
    padding: 0;
    border: 0;
  }
  .pair {
    display: grid;
    grid-template-columns: 3fr 2fr;
    gap: 10px;
  }
  summary {
    cursor: pointer;
  }
  textarea {
    width: 100%;
    height: 64px;
    margin-top: 4px;
    padding: 6px 8px;
    color: inherit;
    resize: none;
  }
</style>
