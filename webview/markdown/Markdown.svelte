<script lang="ts">
  import { MASK } from '../../extension/protocol/secrets';
  import { queryHost } from '../state/host';
  import Block from './Block.svelte';
  import { IncrementalMarkdownParser } from './blocks';
  import { setCodeSource, findUnmaskedCode } from './unmasked-code';

  /** Characters parsed per animation frame, so that a very long reply does not block the UI thread. */
  const CHARS_PER_FRAME = 6000;

  /** `eventId` identifies the message or summary, for fetching its unmasked text. */
  let { text, eventId, isStreaming = false }: { text: string; eventId?: number; isStreaming?: boolean } = $props();
  const markdown = new IncrementalMarkdownParser();
  let parsedCharCount = $state(CHARS_PER_FRAME);
  const blocks = $derived(markdown.parseBlocks(text.slice(0, parsedCharCount), isStreaming));

  setCodeSource((block) => {
    if (!block.text.includes(MASK)) return async () => block.text;
    if (eventId === undefined) return undefined;
    return async () => findUnmaskedCode(block, blocks, (await queryHost({ kind: 'source', eventId })) ?? '');
  });

  $effect(() => {
    if (parsedCharCount >= text.length) return;
    const frame = requestAnimationFrame(() => (parsedCharCount += CHARS_PER_FRAME));
    return () => cancelAnimationFrame(frame);
  });
</script>

<div>
  <!-- Thousands of nested block quotes overflow the parser's stack. -->
  <svelte:boundary>
    {#each blocks as block, index (index)}<Block {block} />{/each}
    {#snippet failed()}<p class="wrap">{text}</p>{/snippet}
  </svelte:boundary>
</div>

<style>
  div {
    line-height: 1.6;
    overflow-wrap: anywhere;
  }
  div > :global(*) {
    margin-block: 0;
  }
  div > :global(* + *) {
    margin-top: 10px;
  }
</style>
