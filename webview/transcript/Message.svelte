<script lang="ts">
  import type { Row } from '../../extension/protocol/rows';
  import { MASK } from '../../extension/protocol/secrets';
  import Markdown from '../markdown/Markdown.svelte';
  import { queryHost } from '../state/host';
  import { dispatchAction, panel } from '../state/panel.svelte';
  import CopyButton from '../ui/CopyButton.svelte';
  import Icon from '../ui/Icon.svelte';
  import IconButton from '../ui/IconButton.svelte';
  import RevealButton from '../ui/RevealButton.svelte';
  import Scrollable from '../ui/Scrollable.svelte';
  import EditBox from './EditBox.svelte';
  import Thumbnail from './Thumbnail.svelte';

  /** A prompt above either limit, such as a pasted log, is shown in a scrollable box. */
  const LONG_PROMPT = { chars: 1200, lines: 16 };

  let { row, readOnly }: { row: Row<'user' | 'reply'>; readOnly: boolean } = $props();
  const eventId = $derived(readOnly ? undefined : row.eventId);
  let unmaskedText = $state<string>();
  const text = $derived(unmaskedText ?? row.text);

  async function toggleReveal(eventId: number): Promise<void> {
    unmaskedText = unmaskedText ? undefined : await queryHost({ kind: 'source', eventId });
  }
</script>

<h2 class="for-reader">{row.kind === 'user' ? 'You' : 'Longwick'}</h2>
{#if eventId !== undefined && panel.edits.has(eventId)}
  <EditBox {eventId} submit="Send" hint="This starts a new branch; /tree keeps the old one. Files stay as they are." />
{:else}
  <div class={['hover-area', row.kind, { muted: row.kind === 'reply' && row.narration }]}>
    {#if row.kind === 'reply'}
      <Markdown {text} {eventId} isStreaming={row.eventId === undefined && panel.busy} />
    {:else}
      {#if text.length > LONG_PROMPT.chars || text.split('\n').length > LONG_PROMPT.lines}
        <Scrollable label="Prompt" height="14lh"><p class="wrap">{text}</p></Scrollable>
      {:else}
        <p class="wrap">{text}</p>
      {/if}
      {#if row.sentText}
        <details class="small">
          <summary class="muted">Show what was sent</summary>
          <Scrollable label="Sent text" height="14lh"><p class="wrap">{row.sentText}</p></Scrollable>
        </details>
      {/if}
      {#each row.attachments as { label, image }, index (index)}
        {#if image && eventId !== undefined}<Thumbnail {eventId} attachment={index} {label} />{/if}
        <p class="line muted small"><Icon name={image ? 'file-media' : 'attach'} /><span class="wrap">{label}</span></p>
      {/each}
    {/if}
    {#if row.pinned}<p class="line muted small"><Icon name="pinned" />Pinned</p>{/if}
    {#if eventId !== undefined}
      <div class="on-hover card actions">
        {#if row.kind === 'user'}
          <IconButton icon="edit" label="Edit and branch" onclick={() => panel.startEditing(eventId)} />
        {/if}
        {#if row.text.includes(MASK)}
          <RevealButton revealed={Boolean(unmaskedText)} ontoggle={() => toggleReveal(eventId)} />
        {/if}
        <CopyButton text={() => queryHost({ kind: 'source', eventId })} label="Copy" />
        <IconButton
          icon={row.pinned ? 'pinned' : 'pin'}
          label={row.pinned ? 'Unpin' : 'Pin'}
          onclick={() => dispatchAction({ type: 'togglePin', eventId })}
        />
      </div>
    {/if}
  </div>
{/if}

<style>
  .hover-area {
    position: relative;
  }
  .user {
    padding: 7px 10px;
    border: 1px solid var(--vscode-contrastBorder, transparent);
    border-radius: 8px;
    background: var(--vscode-chat-requestBubbleBackground, var(--tint));
  }
  summary {
    cursor: pointer;
  }
  .line {
    margin-top: 2px;
  }
  .actions {
    position: absolute;
    top: -20px;
    right: 4px;
    display: flex;
    background: var(--vscode-editorWidget-background);
    pointer-events: none;
  }
  .user .actions {
    top: -13px;
  }
  .hover-area:is(:hover, :focus-within) .actions {
    pointer-events: auto;
  }
  /* A code block has buttons of its own. */
  .hover-area:has(:global(.code:hover)) .actions {
    opacity: 0;
  }
</style>
