<!-- Inline editor for an earlier message or a summary. -->
<script lang="ts">
  import { MAX_PROMPT_CHARS } from '../../extension/protocol/prompt-limits';
  import { isComposing } from '../composer/keys';
  import { draft } from '../state/draft.svelte';
  import { dispatchAction, panel } from '../state/panel.svelte';

  let { eventId, submit, hint }: { eventId: number; submit: string; hint: string } = $props();
  const text = $derived(panel.edits.get(eventId) ?? '');
  const canSave = $derived(Boolean(text.trim()) && text.length <= MAX_PROMPT_CHARS && !panel.busy);

  function closeEditor(): void {
    panel.edits.delete(eventId);
    draft.focus();
  }

  function saveEdit(): void {
    if (!canSave) return;
    dispatchAction({ type: 'edit', eventId, text });
    closeEditor();
  }

  function handleKeyDown(event: KeyboardEvent): void {
    const isSaveKey = event.key === 'Enter' && (event.ctrlKey || event.metaKey);
    if (isComposing(event) || (!isSaveKey && event.key !== 'Escape')) return;
    event.preventDefault();
    if (isSaveKey) saveEdit();
    else closeEditor();
  }
</script>

<textarea
  class="field"
  aria-label="New text"
  bind:value={() => text, (value) => panel.edits.set(eventId, value)}
  onkeydown={handleKeyDown}
  {@attach (box) => box.focus({ preventScroll: true })}></textarea>
<p class="muted small">{panel.busy ? 'Longwick is working. Stop it or wait first.' : hint}</p>
<div class="buttons">
  <button class="button primary" disabled={!canSave} onclick={saveEdit}>{submit}</button>
  <button class="button" onclick={closeEditor}>Cancel</button>
</div>

<style>
  textarea {
    display: block;
    width: 100%;
    min-height: 3lh;
    max-height: 50vh;
    field-sizing: content;
    resize: none;
  }
  p {
    margin-block: 4px 6px;
  }
</style>
