<script lang="ts">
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

<label class="labelled">
  <span class="caption">{label}</span>
  <span class="field">
    <input type="number" min="0" bind:value placeholder={String(usual)} aria-label={label} />
    <span class="muted">{unit}</span>
  </span>
</label>

<style>
  label {
    width: 136px;
  }
  input::-webkit-inner-spin-button {
    display: none;
  }
</style>
