<!-- The text area and its key bindings for sending, completion and history. -->
<script lang="ts">
  import { tick } from 'svelte';
  import type { Suggestion } from '../../extension/protocol/to-panel';
  import { draft } from '../state/draft.svelte';
  import { queryHost } from '../state/host';
  import {
    applySuggestion,
    type CompletionTarget,
    findCompletionTarget,
    getDefaultSuggestionIndex,
  } from './completion';
  import type { PromptHistory } from './history';
  import { isComposing } from './keys';
  import MentionHighlights from './MentionHighlights.svelte';
  import Suggestions from './Suggestions.svelte';

  let { placeholder, history, onsend }: { placeholder: string; history: PromptHistory; onsend: () => void } = $props();
  let textArea: HTMLTextAreaElement;
  let scrollTop = $state(0);
  let completion = $state.raw<{ text: string; at: CompletionTarget; items: Suggestion[] }>();
  /** The suggestion that the user moved to with an arrow key. */
  let selectedIndex = $state<number>();
  const visibleCompletion = $derived(draft.text && completion?.items.length ? completion : undefined);
  const highlightedIndex = $derived(
    selectedIndex ?? (completion && getDefaultSuggestionIndex(completion.at, completion.items)),
  );

  $effect(() => {
    if (draft.focusRequests) textArea.focus();
  });

  async function updateSuggestions(): Promise<void> {
    const { value: text, selectionStart } = textArea;
    const at = findCompletionTarget(text, selectionStart);
    const items = at && (await queryHost(at.query));
    if (text !== textArea.value) return;
    completion = at && items && document.activeElement === textArea ? { text, at, items } : undefined;
    selectedIndex = undefined;
  }

  async function setText(text: string, caret = text.length): Promise<void> {
    draft.text = text;
    completion = undefined;
    await tick();
    textArea.setSelectionRange(caret, caret);
  }

  async function acceptSuggestion(item: Suggestion | undefined): Promise<void> {
    const at = findCompletionTarget(textArea.value, textArea.selectionStart);
    if (!at || !item) return;
    await setText(...applySuggestion(textArea.value, at, item));
    await updateSuggestions();
  }

  async function recallHistory(direction: -1 | 1): Promise<void> {
    if (!history.isCurrentEntry(draft.text))
      history.startNavigation((await queryHost({ kind: 'history' })) ?? [], draft.text);
    const text = history.moveCursor(direction);
    if (text !== undefined) await setText(text);
  }

  function getSuggestionKeyHandler({ key }: KeyboardEvent): (() => unknown) | undefined {
    if (!visibleCompletion) return undefined;
    const { items, text } = visibleCompletion;
    const selected = highlightedIndex ?? 0;
    const completes = selectedIndex !== undefined || (text === draft.text && highlightedIndex !== undefined);
    if (key === 'ArrowDown') return () => (selectedIndex = ((highlightedIndex ?? -1) + 1) % items.length);
    if (key === 'ArrowUp') return () => (selectedIndex = (selected + items.length - 1) % items.length);
    if (key === 'Tab' || (key === 'Enter' && completes)) return () => acceptSuggestion(items[selected]);
    return key === 'Escape' ? () => (completion = undefined) : undefined;
  }

  function getTextKeyHandler({ key }: KeyboardEvent): (() => unknown) | undefined {
    if (key === 'Enter') return draft.isEmpty ? () => {} : onsend;
    const recalled = history.isCurrentEntry(draft.text) && textArea.selectionStart === draft.text.length;
    if (key === 'ArrowUp' && (recalled || textArea.selectionEnd === 0)) return () => recallHistory(-1);
    return key === 'ArrowDown' && recalled ? () => recallHistory(1) : undefined;
  }

  function handleKeyDown(event: KeyboardEvent): void {
    // With an empty draft, Ctrl+Enter propagates to the pending approval.
    const modified = event.ctrlKey || event.metaKey;
    if (isComposing(event) || event.shiftKey || event.altKey || (modified && draft.isEmpty)) return;
    const handle = getSuggestionKeyHandler(event) ?? getTextKeyHandler(event);
    if (!handle) return;
    event.preventDefault();
    handle();
  }
</script>

{#if visibleCompletion}<Suggestions
    items={visibleCompletion.items}
    selected={highlightedIndex}
    onpick={acceptSuggestion}
  />{/if}
<div>
  <MentionHighlights text={draft.text} {scrollTop} />
  <textarea
    aria-label="Message"
    aria-autocomplete="list"
    aria-controls={visibleCompletion && 'suggestions'}
    aria-activedescendant={visibleCompletion && highlightedIndex !== undefined
      ? `suggestion-${highlightedIndex}`
      : undefined}
    rows="1"
    {placeholder}
    bind:this={textArea}
    bind:value={draft.text}
    oninput={updateSuggestions}
    onblur={() => (completion = undefined)}
    onscroll={() => (scrollTop = textArea.scrollTop)}
    onkeydown={handleKeyDown}></textarea>
</div>

<style>
  div {
    --text-padding: 8px 10px 0;
    position: relative;
  }
  textarea {
    position: relative;
    display: block;
    width: 100%;
    min-height: calc(2lh + 8px);
    max-height: 35vh;
    padding: var(--text-padding);
    scrollbar-gutter: stable;
    field-sizing: content;
    resize: none;
  }
  @media (height < 600px) {
    textarea {
      min-height: 0;
    }
  }
  textarea::placeholder {
    overflow: hidden;
    text-overflow: ellipsis;
    white-space: nowrap;
  }
  textarea:focus {
    outline: none;
  }
</style>
