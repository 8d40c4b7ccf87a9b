<script lang="ts">
  import { formatPercent } from '../../extension/protocol/format-totals';
  import { formatTokens } from '../../extension/protocol/format';
  import type { ReportBlock } from '../../extension/protocol/report';

  const COLOURS = ['blue', 'purple', 'yellow', 'green', 'red', 'foreground', 'orange'];

  /** If less than this fraction of the context window is used, a second bar shows the used segments at full width. */
  const ZOOM_THRESHOLD_FRACTION = 0.5;

  let { segments }: { segments: Extract<ReportBlock, { type: 'stack' }>['segments'] } = $props();
  const total = $derived(segments.reduce((sum, { tokens }) => sum + tokens, 0) || 1);
  const parts = $derived(
    segments.map((segment, index) => ({
      ...segment,
      colour: segment.free
        ? 'transparent'
        : `var(--vscode-charts-${COLOURS[(segment.colourIndex ?? index) % COLOURS.length]})`,
    })),
  );
  const used = $derived(parts.filter(({ free }) => !free));
  const usedTokens = $derived(used.reduce((sum, { tokens }) => sum + tokens, 0));
</script>

{#snippet bar(shown: typeof parts)}
  <div class="stack card" aria-hidden="true">
    {#each shown as { label, tokens, colour }, index (index)}
      {#if tokens}<span title={label} style:flex-grow={tokens} style:background={colour}></span>{/if}
    {/each}
  </div>
{/snippet}

<div>
  {#if usedTokens && usedTokens < total * ZOOM_THRESHOLD_FRACTION}
    <p class="muted small">The whole window</p>
    {@render bar(parts)}
    <p class="muted small">The {formatTokens(usedTokens)} in use</p>
    {@render bar(used)}
  {:else}
    {@render bar(parts)}
  {/if}
  <ul class="plain">
    {#each parts as { label, tokens, colour }, index (index)}
      <li class="line">
        <span class="key" style:background={colour}></span>
        <span class="grow">{label}</span>
        <span>{formatTokens(tokens)}</span>
        <span class="muted small share">{formatPercent(tokens / total)}</span>
      </li>
    {/each}
  </ul>
</div>

<style>
  .stack {
    display: flex;
    gap: 1px;
    height: 14px;
    margin-bottom: 6px;
    overflow: hidden;
    border-radius: 4px;
  }
  .stack span {
    flex-basis: 2px;
  }
  .key {
    width: 10px;
    height: 10px;
    border: 1px solid var(--line);
    border-radius: 3px;
  }
  .share {
    width: 44px;
    text-align: end;
  }
</style>
