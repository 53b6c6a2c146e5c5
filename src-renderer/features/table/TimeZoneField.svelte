<!-- @component The time zone of times that state none, as Spark's session has one. -->
<script lang="ts">
  import Field from '../../ui/Field.svelte';

  interface Props {
    value: string;
    /** For a toolbar, where the text counts only once it is entered. */
    onenter?: (text: string) => void;
  }

  let { value = $bindable(), onenter }: Props = $props();

  const list = $props.id();
  const ZONES = ['UTC', ...Intl.supportedValuesOf('timeZone')];
</script>

{#if onenter}
  <label class="field" title="The time zone of times that state none">
    <span class="muted">Time zone</span>
    <input
      name="timeZone"
      {list}
      {value}
      placeholder="UTC"
      spellcheck="false"
      onchange={({ currentTarget }) => onenter(currentTarget.value)}
    />
  </label>
{:else}
  <Field label="Time zone" name="timeZone" placeholder="UTC" {list} bind:value />
{/if}
<datalist id={list}>
  {#each ZONES as zone (zone)}<option value={zone}></option>{/each}
</datalist>

<style>
  label {
    width: 204px;
    white-space: nowrap;
  }
</style>
