<!-- @component The button that commits. It ignores a press that began before its plan appeared. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import Button from '../../ui/Button.svelte';

  interface Props {
    /** What a press would commit; undefined while nothing can be. */
    subject: unknown;
    refusal: string | undefined;
    oncommit: () => void;
    children: Snippet;
  }
  const { subject, refusal, oncommit, children }: Props = $props();

  /** The usual double-click time. A new subject is shown this long before a press counts. */
  const QUIET_MS = 500;

  let armedFor = $state.raw<unknown>();
  let timer: ReturnType<typeof setTimeout> | undefined;
  /** Whether the press that is now held began too soon, or is a key's repeat. */
  let isStray = false;
  /** Derived, so that the wait starts again only for another subject, whatever else has changed. */
  const shown = $derived(subject);
  const isArmed = $derived(shown !== undefined && armedFor === shown);

  function wait(): void {
    clearTimeout(timer);
    timer = setTimeout(() => (armedFor = shown), QUIET_MS);
  }

  $effect(() => {
    armedFor = undefined;
    if (shown !== undefined) wait();
    return () => clearTimeout(timer);
  });

  function press(event: PointerEvent | KeyboardEvent): void {
    const isKey = 'key' in event;
    if (isKey && event.key !== 'Enter' && event.key !== ' ') return;
    isStray = !isArmed || (isKey && event.repeat);
    if (!isArmed) wait();
  }

  /** The click comes after the release. */
  const release = () => setTimeout(() => (isStray = false));

  function click({ detail: clicksInARow }: MouseEvent): void {
    if (isArmed && !isStray && clicksInARow <= 1) oncommit();
  }
</script>

<svelte:window
  onpointerdowncapture={press}
  onkeydowncapture={press}
  onpointerupcapture={release}
  onkeyupcapture={release}
/>

<Button
  variant="primary"
  refusal={refusal ?? (isArmed ? undefined : 'Look it over first.')}
  onclick={click}
>
  {@render children()}
</Button>
