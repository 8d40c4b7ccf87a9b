<!-- The search field of a report. The host rebuilds the report for each change of its text. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import type { Report, ReportFilter } from '../../extension/protocol/report';
  import { isComposing } from '../composer/keys';
  import { draft } from '../state/draft.svelte';
  import { dispatchAction } from '../state/panel.svelte';

  let { filter, report }: { filter: ReportFilter; report: Report } = $props();
  let text = $state(untrack(() => filter.text));
  /** Enter was pressed, and takes effect once the report matches `text`. */
  let isSubmitPending = $state(false);

  let field = $state<HTMLInputElement>();

  // Follows the text typed in the other webview (side bar or tab).
  $effect(() => {
    const hostText = filter.text;
    if (!field?.matches(':focus') && untrack(() => text.trim()) !== hostText) text = hostText;
  });

  $effect(() => {
    if (!isSubmitPending || filter.text !== text.trim()) return;
    isSubmitPending = false;
    const firstRow = report.blocks.find((block) => block.type === 'rows')?.rows[0];
    const action = firstRow?.actions?.find(({ primary }) => primary);
    if (action) dispatchAction({ type: 'command', line: action.command });
  });

  function sendFilterText({ currentTarget }: { currentTarget: HTMLInputElement }): void {
    isSubmitPending = false;
    dispatchAction({ type: 'command', line: `${filter.command} ${currentTarget.value}` });
  }

  function handleKey(event: KeyboardEvent & { currentTarget: HTMLInputElement }): void {
    if (isComposing(event)) return;
    // An empty field ignores Enter, which may be a repeat of the press that opened the report.
    if (event.key === 'Enter') isSubmitPending = Boolean(text.trim());
    if (event.key !== 'ArrowDown') return;
    event.preventDefault();
    event.currentTarget.closest('section')?.querySelector<HTMLElement>('[data-primary]')?.focus();
  }

  function manageFocus(input: HTMLInputElement): () => void {
    if (document.hasFocus() && untrack(() => draft.isEmpty)) input.focus();
    return () =>
      queueMicrotask(() => {
        if (document.hasFocus() && document.activeElement === document.body) draft.focus();
      });
  }
</script>

<input
  class="field small"
  aria-label={filter.label}
  placeholder={filter.label}
  data-report-filter
  maxlength="500"
  bind:this={field}
  bind:value={text}
  oninput={sendFilterText}
  onkeydown={handleKey}
  {@attach manageFocus}
/>

<style>
  input {
    flex: none;
    margin: 8px 8px 0;
  }
</style>
