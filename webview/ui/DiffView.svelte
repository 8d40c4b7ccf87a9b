<script lang="ts">
  import type { Diff } from '../../extension/protocol/rows';
  import type { highlightCode } from '../markdown/highlight';
  import { highlightLines, splitIntoSegments } from './diff-segments';
  import Scrollable from './Scrollable.svelte';
  import './syntax.css';

  const SIGNS = { added: '+', removed: '-', same: ' ', gap: '⋯' };

  let { diff, height }: { diff: Diff; height: string } = $props();
  let highlighter = $state<typeof highlightCode>();
  const tokensByLine = $derived(highlightLines(diff.lines, (code) => highlighter?.(code, diff.language ?? '')));

  // The diff renders as plain text first, so that an approval does not wait for the highlighter.
  $effect(() => {
    if (!diff.language) return;
    const timer = setTimeout(async () => (highlighter = (await import('../markdown/highlight')).highlightCode));
    return () => clearTimeout(timer);
  });
</script>

<Scrollable label="Changes" {height}>
  <div class="lines">
    {#each diff.lines as diffLine, index (index)}
      {const { change, line } = $derived(diffLine)}
      <div class={change}>
        <pre class={['gutter', { muted: change === 'same' }]}>{line}{SIGNS[change]}</pre>
        <pre
          class="wrap">{#each splitIntoSegments(diffLine, tokensByLine.get(diffLine)) as { text, syntaxClass, isChanged }, position (position)}<span
              class={isChanged ? 'changed' : syntaxClass}>{text}</span
            >{/each}</pre>
      </div>
    {/each}
  </div>
  {#if diff.partial}
    <p class="muted small">This is not the whole change. Open it in the diff editor to see the rest.</p>
  {:else if !diff.lines.length}
    <p class="muted small">No line changes.</p>
  {/if}
</Scrollable>

<style>
  .lines {
    display: grid;
    grid-template-columns: auto minmax(0, 1fr);
    padding-block: 3px;
  }
  .lines > div {
    display: grid;
    grid-column: span 2;
    grid-template-columns: subgrid;
  }
  .gutter {
    padding-inline: 6px;
    text-align: end;
    user-select: none;
  }
  .wrap {
    padding-right: 4px;
  }
  .added {
    background: var(--vscode-diffEditor-insertedLineBackground, transparent);
    box-shadow: inset 2px 0 var(--vscode-editorGutter-addedBackground);
  }
  .removed {
    background: var(--vscode-diffEditor-removedLineBackground, transparent);
    box-shadow: inset 2px 0 var(--vscode-editorGutter-deletedBackground);
  }
  /* Syntax colours need more contrast on a tinted line. */
  :is(.added, .removed) span:not(.changed) {
    color: color-mix(
      in srgb,
      var(--syntax-color, var(--vscode-editor-foreground)) 60%,
      var(--vscode-editor-foreground)
    );
  }
  /* Changed words keep the text colour, since syntax colours lack contrast on two tinted backgrounds. */
  .changed {
    background: var(--vscode-diffEditor-insertedTextBackground, transparent);
    box-shadow: inset 0 -1px var(--vscode-editorGutter-addedBackground);
    color: var(--vscode-editor-foreground);
    outline: 1px dashed var(--vscode-diffEditor-insertedTextBorder, transparent);
  }
  .removed .changed {
    background: var(--vscode-diffEditor-removedTextBackground, transparent);
    box-shadow: inset 0 -1px var(--vscode-editorGutter-deletedBackground);
    outline-color: var(--vscode-diffEditor-removedTextBorder, transparent);
  }
  p {
    padding: 4px 8px;
  }
</style>
