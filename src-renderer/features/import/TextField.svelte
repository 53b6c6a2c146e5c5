<!-- @component A labelled line of text, which counts once it is left or Enter is pressed. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { HTMLInputAttributes } from 'svelte/elements';

  interface Props extends Omit<HTMLInputAttributes, 'value' | 'children'> {
    label: string;
    /** Its flag on the command line, by which messages name it. */
    flag?: string;
    value: string | number | undefined;
    onenter: (text: string) => void;
    children?: Snippet;
  }

  const { label, flag, value, onenter, children, ...rest }: Props = $props();

  function keep(event: KeyboardEvent & { currentTarget: HTMLInputElement }): void {
    if (event.key !== 'Enter') return;
    event.preventDefault();
    onenter(event.currentTarget.value.trim());
  }
</script>

<div class="row grow line">
  <label class="labelled grow" title={flag}>
    <span class="caption">{label}</span>
    <span class="field">
      <input
        {...rest}
        value={value ?? ''}
        autocomplete="off"
        spellcheck="false"
        onkeydown={keep}
        onchange={({ currentTarget }) => onenter(currentTarget.value.trim())}
      />
    </span>
  </label>
  {@render children?.()}
</div>

<style>
  .line {
    align-items: end;
  }
</style>
