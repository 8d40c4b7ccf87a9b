<script lang="ts">
  import type { MarkedToken, Token } from 'marked';
  import Scrollable from '../ui/Scrollable.svelte';
  import Block from './Block.svelte';
  import CodeBlock from './CodeBlock.svelte';
  import Inline from './Inline.svelte';

  let { block }: { block: Token } = $props();
  const token = $derived(block as MarkedToken);
</script>

{#snippet blocks(tokens: Token[])}
  {#each tokens as child, index (index)}<Block block={child} />{/each}
{/snippet}

{#if token.type === 'paragraph'}
  <p><Inline tokens={token.tokens} /></p>
{:else if token.type === 'heading'}
  <h3 class={{ major: token.depth < 3 }}><Inline tokens={token.tokens} /></h3>
{:else if token.type === 'code'}
  <CodeBlock block={token} />
{:else if token.type === 'blockquote'}
  <blockquote>{@render blocks(token.tokens)}</blockquote>
{:else if token.type === 'list'}
  <svelte:element this={token.ordered ? 'ol' : 'ul'} class="list" start={token.start === '' ? undefined : token.start}>
    {#each token.items as item, index (index)}<li class={{ plain: item.task }}>{@render blocks(item.tokens)}</li>{/each}
  </svelte:element>
{:else if token.type === 'table'}
  <Scrollable label="Table">
    <table>
      <tbody>
        {#each [token.header, ...token.rows] as cells, row (row)}
          <tr>
            {#each cells as { header, text, align, tokens }, column (column)}
              <svelte:element this={header && text ? 'th' : 'td'} class="cell" style:text-align={align ?? 'start'}>
                <div><Inline {tokens} /></div>
              </svelte:element>
            {/each}
          </tr>
        {/each}
      </tbody>
    </table>
  </Scrollable>
{:else if token.type === 'hr'}
  <hr />
{:else if token.type === 'html'}
  <p class="wrap">{token.raw.trim()}</p>
{:else if token.type !== 'space' && token.type !== 'def'}
  <Inline tokens={[token]} />
{/if}

<style>
  h3 {
    padding-top: 4px;
    font-weight: 600;
  }
  .major {
    font-size: 1.12em;
  }
  .list {
    padding-left: 22px;
  }
  li + li {
    margin-top: 3px;
  }
  :is(li, blockquote) > :global(:is(p, div, ul, ol, blockquote)) {
    margin-block: 4px;
  }
  blockquote {
    margin-inline: 0;
    padding-left: 10px;
    border-left: 3px solid var(--line);
    background: none;
  }
  table {
    border-collapse: collapse;
    overflow-wrap: normal;
  }
  /* The table scrolls horizontally instead of shrinking cells to one word per line. Long paths wrap. */
  .cell > div {
    width: max-content;
    min-width: 100%;
    max-width: max(22ch, 30vw);
    overflow-wrap: anywhere;
  }
  .cell {
    padding: 3px 10px;
    border: 1px solid var(--line);
  }
  tr:first-child {
    background: var(--tint);
  }
  hr {
    border: 0;
    border-top: 1px solid var(--line);
  }
</style>
