<script lang="ts">
  import type { Match } from '../../extension/protocol/to-panel';
  import { isComposing } from '../composer/keys';
  import { queryHost } from '../state/host';
  import { panel } from '../state/panel.svelte';
  import IconButton from '../ui/IconButton.svelte';

  const DEBOUNCE_MS = 120;

  let { onclose }: { onclose: () => void } = $props();
  let input: HTMLInputElement;
  let text = $state('');
  let result = $state.raw<{ text: string; matches: Match[] }>();
  let matchIndex = $state(0);
  const matchCount = $derived(result?.matches.length ?? 0);
  const generation = $derived(panel.view.generation);

  export function focus(): void {
    input.focus();
    input.select();
  }

  $effect(focus);

  $effect(() => {
    const searchText = text;
    void generation;
    const timer = setTimeout(async () => {
      const matches = searchText ? await queryHost({ kind: 'find', text: searchText }) : undefined;
      if (searchText !== text) return;
      result = matches && { text: searchText, matches };
      matchIndex = matchCount - 1;
    }, DEBOUNCE_MS);
    return () => clearTimeout(timer);
  });

  $effect(() => {
    const match = result?.matches[matchIndex];
    panel.activeMatch = result && match && { text: result.text, match };
    return () => (panel.activeMatch = undefined);
  });

  function moveToMatch(offset: number): void {
    if (matchCount) matchIndex = (matchIndex + offset + matchCount) % matchCount;
  }

  function handleKeyDown(event: KeyboardEvent): void {
    if (isComposing(event) || event.key !== 'Enter') return;
    event.preventDefault();
    moveToMatch(event.shiftKey ? 1 : -1);
  }

  function closeOnEscape(event: KeyboardEvent): void {
    if (event.key !== 'Escape' || event.defaultPrevented || isComposing(event)) return;
    event.preventDefault();
    onclose();
  }
</script>

<svelte:document onkeydown={closeOnEscape} />

<div class="line grow" role="search">
  <input
    class="field grow"
    aria-label="Find in the conversation"
    placeholder="Find"
    maxlength="1000"
    bind:this={input}
    bind:value={text}
    data-repeatable
    onkeydown={handleKeyDown}
  />
  <span class="muted small" role="status">
    {matchCount ? `${matchIndex + 1} of ${matchCount}` : result ? 'No results' : ''}
  </span>
  <IconButton
    icon="arrow-up"
    label="Earlier match"
    data-repeatable
    disabled={!matchCount}
    onclick={() => moveToMatch(-1)}
  />
  <IconButton
    icon="arrow-down"
    label="Later match"
    data-repeatable
    disabled={!matchCount}
    onclick={() => moveToMatch(1)}
  />
  <IconButton icon="close" label="Close find" onclick={onclose} />
</div>

<style>
  div {
    gap: 0;
  }
  input {
    padding-block: 1px;
  }
  span {
    padding-inline: 6px;
    white-space: nowrap;
  }
</style>
