<script lang="ts">
  import type { Row } from '../../extension/protocol/rows';
  import Markdown from '../markdown/Markdown.svelte';
  import { dispatchAction, panel } from '../state/panel.svelte';
  import Icon from '../ui/Icon.svelte';
  import Scrollable from '../ui/Scrollable.svelte';
  import EditBox from './EditBox.svelte';

  let { row, readOnly }: { row: Row<'summary'>; readOnly: boolean } = $props();
  const { eventId } = $derived(row);
</script>

<div class="card">
  <h2 class="line muted small"><Icon name="book" />{row.heading}{row.undone ? '. Undone.' : ''}</h2>
  {#if !readOnly && panel.edits.has(eventId)}
    <div><EditBox {eventId} submit="Save" hint="The model reads this in place of the conversation above." /></div>
  {:else if !row.undone}
    <Scrollable label="Summary" height="220px">
      <Markdown text={row.text} eventId={readOnly ? undefined : row.eventId} />
    </Scrollable>
    {#if row.note}<p class="muted small">{row.note}</p>{/if}
    {#if !readOnly}
      <div class="buttons">
        <button class="button" disabled={panel.busy} onclick={() => panel.startEditing(eventId)}>Edit</button>
        <button
          class="button"
          disabled={panel.busy}
          onclick={() => dispatchAction({ type: 'undoCompaction', eventId })}
        >
          Undo
        </button>
      </div>
    {/if}
  {/if}
</div>

<style>
  .card {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 8px;
    padding: 8px 10px;
  }
  h2 {
    font-weight: normal;
  }
</style>
