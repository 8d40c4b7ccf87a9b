<!-- A cache notice on its own line, so that a narrow side bar cannot clip it. -->
<script lang="ts">
  import type { Status } from '../../extension/protocol/to-panel';
  import Icon from '../ui/Icon.svelte';

  let { notice }: { notice: NonNullable<Status['cacheNotice']> } = $props();
  let isExpanded = $state(false);
</script>

<button class="quiet" aria-expanded={isExpanded} title={notice.text} onclick={() => (isExpanded = !isExpanded)}>
  <Icon name={isExpanded ? 'chevron-down' : 'chevron-right'} /><span>{notice.footer}</span>
</button>
{#if isExpanded}<p>{notice.text}</p>{/if}

<style>
  button {
    max-width: 100%;
    text-align: left;
  }
  span,
  p {
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }
  p {
    padding-inline: 4px;
  }
</style>
