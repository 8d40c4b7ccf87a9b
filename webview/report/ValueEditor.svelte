<!-- Edits a report row's value in place. Enter or leaving the field saves it, and Esc reverts it. -->
<script lang="ts">
  import type { ReportEditor } from '../../extension/protocol/report';
  import { isComposing } from '../composer/keys';
  import { dispatchAction } from '../state/panel.svelte';

  let { label, editor }: { label: string; editor: ReportEditor } = $props();
  /** Derived separately, so that a rebuild of the report with the same value keeps the typed text. */
  const savedValue = $derived(editor.value);
  let value = $derived(savedValue);

  function saveValue(): void {
    if (value === savedValue) return;
    dispatchAction({ type: 'command', line: value.trim() ? `${editor.command} ${value}` : editor.resetCommand });
  }

  function revertOnEscape(event: KeyboardEvent): void {
    if (event.key !== 'Escape' || isComposing(event) || value === savedValue) return;
    event.preventDefault();
    value = savedValue;
  }
</script>

{#if editor.choices}
  <select class="field small" aria-label={label} bind:value onchange={saveValue}>
    {#each editor.choices as choice (choice)}<option value={choice}>{choice}</option>{/each}
  </select>
{:else}
  <input
    class="field small"
    aria-label={label}
    placeholder="(empty)"
    spellcheck="false"
    bind:value
    onchange={saveValue}
    onkeydown={revertOnEscape}
  />
{/if}

<style>
  .field {
    flex: 1 1 160px;
    width: 0;
    height: 24px;
    margin-bottom: 2px;
    padding-block: 0;
  }
  option {
    color: var(--vscode-dropdown-foreground);
    background: var(--vscode-dropdown-background);
  }
</style>
