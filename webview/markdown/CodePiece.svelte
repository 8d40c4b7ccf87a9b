<script lang="ts">
  import '../ui/syntax.css';
  import type { highlightCode } from './highlight';

  let { code, language }: { code: string; language: string } = $props();
  let highlighter = $state<typeof highlightCode>();
  const html = $derived(highlighter?.(code, language));

  // Each chunk is highlighted in a separate task, after it has rendered as plain text.
  $effect(() => {
    if (!language) return;
    const timer = setTimeout(async () => {
      const { highlightCode } = await import('./highlight');
      setTimeout(() => (highlighter = highlightCode));
    });
    return () => clearTimeout(timer);
  });
</script>

<!-- eslint-disable svelte/no-at-html-tags -- the highlighter escapes the code -->
<code>
  {#if html}{@html html}{:else}{code}{/if}
</code>

<style>
  code {
    display: block;
    contain: content;
  }
</style>
