<script lang="ts">
  import type { Row } from '../../extension/protocol/rows';
  import { dispatchAndFocusInput, panel } from '../state/panel.svelte';
  import Icon from '../ui/Icon.svelte';
  import Changes from './Changes.svelte';
  import Ending from './Ending.svelte';
  import Message from './Message.svelte';
  import Summary from './Summary.svelte';
  import Work from './Work.svelte';

  /** `agent` is set for a sub-agent's row, which is read-only. */
  let { row, agent, isSearchedAgent }: { row: Row; agent?: string; isSearchedAgent?: boolean } = $props();
  const readOnly = $derived(agent !== undefined);
</script>

{#if row.kind === 'user' || row.kind === 'reply'}
  <Message {row} {readOnly} />
{:else if row.kind === 'work'}
  <Work steps={row.steps} {agent} {isSearchedAgent} />
{:else if row.kind === 'summary'}
  <Summary {row} {readOnly} />
{:else if row.kind === 'changes'}
  <Changes {row} />
{:else if row.kind === 'line'}
  {const eventId = $derived(row.undo)}
  <div class="remark muted small">
    <Icon name={row.icon} />
    <p>
      {row.text}
      {#if eventId !== undefined && !readOnly}
        <button
          class="link"
          disabled={panel.busy}
          onclick={() => dispatchAndFocusInput({ type: 'undoCompaction', eventId })}
        >
          Undo
        </button>
      {/if}
    </p>
  </div>
{:else}
  <Ending {row} {readOnly} />
{/if}

<style>
  .remark {
    display: flex;
    gap: 6px;
    overflow-wrap: anywhere;
  }
  .remark > :global(.codicon) {
    margin-top: 3px;
  }
</style>
