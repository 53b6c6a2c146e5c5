<script lang="ts">
  import type { Ref } from '../../../src-main/contract/tables';
  import Badge from '../../ui/Badge.svelte';
  import { GitBranch, Tag } from '../../ui/icons';

  const { ref }: { ref: Ref } = $props();
</script>

<Badge
  tone={ref.kind === 'tag' ? 'warning' : ref.isDefault ? 'accent' : 'violet'}
  icon={ref.kind === 'tag' ? Tag : GitBranch}
  title="{ref.kind} {ref.name}"
>
  {ref.name}
</Badge>
