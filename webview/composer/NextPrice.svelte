<script lang="ts">
  import { formatCost } from '../../extension/protocol/format';
  import type { NextMessage } from '../../extension/protocol/to-panel';
  import { formatDuration, getReactiveTime } from '../state/time';
  import Icon from '../ui/Icon.svelte';

  let { next }: { next: NextMessage } = $props();
  const cache = $derived.by(() => {
    if (next.expired) return 'cache expired';
    return next.warmUntil ? `cache warm ${formatDuration(next.warmUntil - getReactiveTime())}` : '';
  });
</script>

<p class={{ muted: !next.expired }} title="The price of the next message's input. The reply is billed on top of it.">
  <span>Next <span class="roomy">message</span> ~{formatCost(next.cost)}{next.foldsFirst ? ' after a fold' : ''}</span>
  <span class="line">
    {#if next.expired}<Icon name="watch" tone="warning" />{/if}{cache}
  </span>
</p>

<style>
  p {
    display: flex;
    flex-wrap: wrap;
    justify-content: space-between;
    column-gap: 8px;
    padding-inline: 4px;
    font-size: calc(var(--small) - 1px);
  }
  .line {
    gap: 2px;
  }
  @media (width < 350px) {
    .roomy {
      display: none;
    }
  }
</style>
