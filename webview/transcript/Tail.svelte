<!-- The last lines of a text that is still streaming. -->
<script lang="ts">
  let { text, prose }: { text: string; prose: boolean } = $props();
</script>

<div class={prose ? 'prose' : 'card'}>
  <div class="window"><pre class="wrap">{text}</pre></div>
</div>

<style>
  .card {
    margin-block: 2px 4px;
    padding: 6px 8px;
    background: var(--vscode-editor-background);
  }
  .window {
    display: flex;
    flex-direction: column-reverse;
    max-height: 8lh;
    overflow: hidden;
    font-size: var(--small);
  }
  .prose {
    padding-left: 20px;
    color: var(--muted);
  }
  .prose .window {
    max-height: 4lh;
  }
  .prose pre {
    font-family: inherit;
  }
</style>
