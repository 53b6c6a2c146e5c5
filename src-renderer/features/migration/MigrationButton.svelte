<!-- @component Leads to the lake's open migration, or else asks for one. -->
<script lang="ts">
  import { run } from '../../state/commands';
  import { workspace, type LakeSource } from '../../state/workspace.svelte';
  import Button from '../../ui/Button.svelte';
  import { FileCode } from '../../ui/icons';
  import { migrationOf } from './review.svelte';

  const { source }: { source: LakeSource } = $props();

  const migration = $derived(migrationOf(source));
</script>

{#if migration.inputs}
  <Button icon={FileCode} onclick={() => (workspace.lakeView = 'migration')}>
    Back to the migration
  </Button>
{:else}
  <Button icon={FileCode} onclick={() => run({ name: 'open-migration' })}>
    Review a migration…
  </Button>
{/if}
