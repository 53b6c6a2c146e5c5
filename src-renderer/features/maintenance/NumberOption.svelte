<script lang="ts">
  import Field from '../../ui/Field.svelte';

  interface Props {
    label: string;
    unit: string;
    /** Null while the field is empty. */
    value: number | null;
    /** What an empty field stands for. */
    usual: number;
  }

  let { label, unit, value = $bindable(), usual }: Props = $props();
</script>

<div>
  <Field
    {label}
    {unit}
    aria-label={label}
    type="number"
    min="0"
    placeholder={String(usual)}
    bind:value
  />
</div>

<style>
  div {
    width: 136px;
  }
</style>
