<!-- @component An icon that stands for a word, which is its tooltip unless it has a title. -->
<script lang="ts">
  import type { HTMLAttributes } from 'svelte/elements';
  import type { Icon } from './icons';

  interface Props extends HTMLAttributes<HTMLElement> {
    icon: Icon;
    label: string;
    tone?: string;
  }

  const { icon: Glyph, label, tone, class: look = 'row toned', ...rest }: Props = $props();
</script>

<span class={look} role="img" aria-label={label} title={label} data-tone={tone} {...rest}>
  <Glyph />
</span>
