<!-- @component A labelled line of input. Its children stand beside it. -->
<script lang="ts" generics="Value extends string | number | null | undefined">
  import type { Snippet } from 'svelte';
  import type { HTMLInputAttributes } from 'svelte/elements';

  interface Props extends Omit<HTMLInputAttributes, 'value' | 'children'> {
    label: string;
    value: Value;
    mono?: boolean;
    unit?: string;
    /** For text that counts only once the field is left, or Enter is pressed. */
    onenter?: (text: string) => void;
    children?: Snippet;
  }
  let { label, value = $bindable(), mono, unit, onenter, children, ...rest }: Props = $props();

  function keep(event: KeyboardEvent & { currentTarget: HTMLInputElement }): void {
    if (event.key !== 'Enter' || !onenter) return;
    event.preventDefault();
    onenter(event.currentTarget.value.trim());
  }
</script>

<div class="row grow">
  <label class="labelled grow">
    <span class="caption">{label}</span>
    <span class={['field', { mono }]}>
      <input
        autocomplete="off"
        spellcheck="false"
        {...rest}
        bind:value
        onkeydown={keep}
        onchange={({ currentTarget }) => onenter?.(currentTarget.value.trim())}
      />
      {#if unit}<span class="muted">{unit}</span>{/if}
    </span>
  </label>
  {@render children?.()}
</div>

<style>
  div {
    align-items: end;
  }
  input::-webkit-inner-spin-button {
    display: none;
  }
</style>
