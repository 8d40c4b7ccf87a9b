<!-- A layer behind the text area that marks the mentions that will attach. Its text is transparent and wraps identically. -->
<script lang="ts">
  import { queryHost } from '../state/host';

  const DEBOUNCE_MS = 60;
  /** A longer text would be laid out twice on every key press. */
  const MAX_TEXT_CHARS = 100_000;

  let { text, scrollTop }: { text: string; scrollTop: number } = $props();
  let layer = $state<HTMLElement>();
  let result = $state.raw<{ text: string; ranges: [start: number, end: number][] }>({ text: '', ranges: [] });
  /** Until the host has seen the current text, only the mentions that have not moved are marked. */
  const ranges = $derived(
    result.ranges.filter(([start, end]) => text.slice(start, end) === result.text.slice(start, end)),
  );

  $effect(() => {
    const queriedText = text;
    const timer = setTimeout(async () => {
      const shouldQuery = queriedText.includes('@') && queriedText.length <= MAX_TEXT_CHARS;
      const found = shouldQuery ? await queryHost({ kind: 'mentionRanges', text: queriedText }) : undefined;
      if (queriedText === text) result = { text, ranges: found ?? [] };
    }, DEBOUNCE_MS);
    return () => clearTimeout(timer);
  });

  $effect(() => {
    if (layer && ranges.length) layer.scrollTop = scrollTop;
  });
</script>

{#if ranges.length}
  <!-- The final character gives a trailing line break the height that it has in the text area. -->
  <div aria-hidden="true" bind:this={layer}>
    {#each ranges as [start, end], index (index)}{text.slice(ranges[index - 1]?.[1] ?? 0, start)}<mark>
        {text.slice(start, end)}
      </mark>{/each}{text.slice(ranges.at(-1)?.[1])}&#8203;
  </div>
{/if}

<style>
  div {
    position: absolute;
    inset: 0;
    padding: var(--text-padding);
    overflow: hidden;
    color: transparent;
    white-space: pre-wrap;
    overflow-wrap: break-word;
    scrollbar-gutter: stable;
    pointer-events: none;
  }
  mark {
    border-radius: 3px;
    color: transparent;
    background: color-mix(in srgb, var(--vscode-textLink-foreground) 20%, transparent);
    box-shadow: 0 1px var(--vscode-textLink-foreground);
  }
</style>
