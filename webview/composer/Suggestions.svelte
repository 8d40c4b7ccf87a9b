<script lang="ts">
  import type { Suggestion } from '../../extension/protocol/to-panel';
  import Icon from '../ui/Icon.svelte';

  let { items, selected, onpick }: { items: Suggestion[]; selected?: number; onpick: (item: Suggestion) => void } =
    $props();

  function selectSuggestion(event: MouseEvent, item: Suggestion): void {
    // Keeps the focus in the message box.
    event.preventDefault();
    onpick(item);
  }
</script>

<ul id="suggestions" class="card plain" role="listbox" aria-label="Suggestions" tabindex="0">
  {#each items as item, index (index)}
    <li
      id="suggestion-{index}"
      class="line"
      role="option"
      aria-selected={index === selected}
      title={item.detail}
      onmousedown={(event) => selectSuggestion(event, item)}
      {@attach (option) => void (index === selected && option.scrollIntoView({ block: 'nearest' }))}
    >
      {#if item.icon}<Icon name={item.icon} />{/if}
      <span class="clip label">{item.label}</span>
      <span class={['clip grow small', { muted: index !== selected }]}>{item.detail}</span>
    </li>
  {/each}
</ul>

<style>
  ul {
    position: absolute;
    inset: auto 0 calc(100% + 4px);
    z-index: 2;
    max-height: min(260px, 45vh);
    padding: 3px;
    overflow-y: auto;
    color: var(--vscode-editorSuggestWidget-foreground);
    background: var(--vscode-editorSuggestWidget-background);
    box-shadow: 0 2px 8px var(--vscode-widget-shadow);
  }
  li {
    gap: 8px;
    padding: 2px 6px;
    border-radius: 4px;
    cursor: pointer;
  }
  li:hover {
    background: var(--vscode-list-hoverBackground);
  }
  li[aria-selected='true'] {
    color: var(--vscode-editorSuggestWidget-selectedForeground);
    background: var(--vscode-editorSuggestWidget-selectedBackground);
    outline: 1px dotted var(--vscode-contrastActiveBorder, transparent);
  }
  .label {
    flex: none;
    max-width: 85%;
  }
</style>
