<script lang="ts">
  import type { Tokens } from 'marked';
  import { dispatchAction } from '../state/panel.svelte';
  import CopyButton from '../ui/CopyButton.svelte';
  import IconButton from '../ui/IconButton.svelte';
  import Scrollable from '../ui/Scrollable.svelte';
  import { splitCodeIntoChunks } from './blocks';
  import CodePiece from './CodePiece.svelte';
  import { getCodeSource } from './unmasked-code';

  let { block }: { block: Tokens.Code } = $props();
  const getSourceLoader = getCodeSource();
  const loadSource = $derived(getSourceLoader(block));
  const language = $derived(/^[\w+#-]*/.exec(block.lang ?? '')?.[0] ?? '');

  async function insertCode(): Promise<void> {
    const text = await loadSource?.();
    if (text !== undefined) dispatchAction({ type: 'insert', text });
  }
</script>

<div class="card code hover-area">
  <span class="language clip muted small">{language || 'text'}</span>
  {#if loadSource}<div class="on-hover actions">
      <IconButton icon="insert" label="Insert at cursor" onclick={insertCode} />
      <CopyButton text={loadSource} label="Copy code" />
    </div>{/if}
  <Scrollable label="Code">
    <pre>{#each splitCodeIntoChunks(block.text) as piece, index (index)}<CodePiece
          code={piece}
          {language}
        />{/each}</pre>
  </Scrollable>
</div>

<style>
  .code {
    position: relative;
    background: var(--vscode-editor-background);
  }
  .actions {
    position: absolute;
    top: 0;
    right: 2px;
    display: flex;
  }
  .language {
    display: block;
    padding-inline: 10px 56px;
    border-bottom: 1px solid var(--line);
    line-height: 24px;
    user-select: none;
  }
  pre {
    width: max-content;
    padding: 7px 10px;
  }
</style>
