<!-- A container of bounded height that is focusable, for keyboard scrolling. -->
<script lang="ts">
  import type { Snippet } from 'svelte';

  const END_TOLERANCE_PX = 8;

  /** With `followsEnd`, it scrolls to its end as the content changes, unless the user has scrolled up. */
  let {
    label,
    height = 'none',
    followsEnd = false,
    children,
  }: { label: string; height?: string; followsEnd?: boolean; children: Snippet } = $props();

  function followEnd(element: HTMLElement): () => void {
    let previousEnd = 0;
    const scrollToEnd = (): void => {
      const end = element.scrollHeight - element.clientHeight;
      if (element.scrollTop > Math.min(previousEnd, end) - END_TOLERANCE_PX) element.scrollTop = end;
      previousEnd = end;
    };
    const observer = new MutationObserver(scrollToEnd);
    observer.observe(element, { subtree: true, childList: true, characterData: true });
    scrollToEnd();
    return () => observer.disconnect();
  }
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex -->
<div role="group" aria-label={label} tabindex="0" style:max-height={height} {@attach followsEnd && followEnd}>
  {@render children()}
</div>

<style>
  div {
    position: relative;
    overflow: auto;
  }
</style>
