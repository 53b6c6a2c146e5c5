<script lang="ts">
  import type { HTMLInputAttributes } from 'svelte/elements';
  import { Search } from './icons';

  interface Props extends HTMLInputAttributes {
    value: string;
    label: string;
  }

  let { value = $bindable(), label, ...rest }: Props = $props();
</script>

<label class="field grow">
  <Search />
  <input
    type="search"
    bind:value
    aria-label={label}
    placeholder={label}
    spellcheck="false"
    {...rest}
  />
</label>
