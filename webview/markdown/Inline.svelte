<!-- Renders tokens as elements, never as HTML, so that model output cannot inject markup or load an image. -->
<script lang="ts">
  import type { MarkedToken, Token } from 'marked';
  import type { Action } from '../../extension/protocol/from-panel';
  import type { FileReference } from '../../extension/protocol/rows';
  import { dispatchAction } from '../state/panel.svelte';
  import Icon from '../ui/Icon.svelte';
  import Inline from './Inline.svelte';
  import { parseFileReference, isExternalUrl, parseFileLink, splitReferences } from './references';

  /** `linked` is true inside a link's label, where file references must not become nested links. */
  let { tokens, linked = false }: { tokens: Token[]; linked?: boolean } = $props();

  function decodeEntities(text: string): string {
    const parseEntity = (entity: string): string =>
      new DOMParser().parseFromString(entity, 'text/html').body.textContent;
    return text.replace(/&#?\w+;/g, parseEntity);
  }

  /** The anchor has no real `href`: `action` asks the host to open the target. */
  function createLinkAttributes(action: Action, title: string): object {
    const open = (event: Event): void => {
      event.preventDefault();
      event.stopPropagation();
      dispatchAction(action);
    };
    return { href: '#', title, onclick: open };
  }

  function createFileLinkAttributes(file: FileReference): object {
    return createLinkAttributes(
      { type: 'openFile', ...file },
      `Open ${file.path}${file.line ? ` at line ${file.line}` : ''}`,
    );
  }

  function resolveLinkAttributes(href: string): object | undefined {
    const file = parseFileLink(href);
    return isExternalUrl(href)
      ? createLinkAttributes({ type: 'openLink', url: href }, href)
      : file && createFileLinkAttributes(file);
  }
</script>

{#each tokens as MarkedToken[] as token, index (index)}
  {#if token.type === 'strong' || token.type === 'em' || token.type === 'del'}
    <svelte:element this={token.type}><Inline tokens={token.tokens} {linked} /></svelte:element>
  {:else if token.type === 'codespan'}
    {const file = $derived(!linked && parseFileReference(token.text))}
    {#if file}<a {...createFileLinkAttributes(file)}><code>{token.text}</code></a>{:else}<code>{token.text}</code>{/if}
  {:else if token.type === 'link' || token.type === 'image'}
    {const attributes = $derived(!linked && resolveLinkAttributes(token.href))}
    {#snippet words()}
      {token.type === 'image' ? 'Image: ' : ''}{#if token.text}<Inline
          tokens={token.tokens}
          linked
        />{:else}{token.href}{/if}
    {/snippet}
    {#if attributes}<a {...attributes}>{@render words()}</a>{:else}{@render words()}{/if}
  {:else if token.type === 'br' || (token.type === 'html' && /^<br ?\/?>$/i.test(token.raw))}
    <br />
  {:else if token.type === 'checkbox'}
    <span role="img" aria-label={token.checked ? 'Done' : 'To do'}>
      <Icon name={token.checked ? 'pass-filled' : 'circle-large'} />
    </span>
  {:else if token.type === 'text' && token.tokens}
    <Inline tokens={token.tokens} {linked} />
  {:else if token.type === 'text'}
    {#each splitReferences(decodeEntities(token.text)) as { text, file }, part (part)}
      {#if file && !linked}<a {...createFileLinkAttributes(file)}>{text}</a>{:else}{text}{/if}
    {/each}
  {:else}
    {token.type === 'escape' ? token.text : token.raw}
  {/if}
{/each}

<style>
  a {
    color: var(--vscode-textLink-foreground);
    text-decoration: underline color-mix(in srgb, currentColor 40%, transparent);
    text-underline-offset: 2px;
  }
  a code {
    padding-inline: 0;
    background: none;
  }
  a:hover {
    text-decoration-color: currentColor;
  }
  span {
    margin-right: 4px;
    vertical-align: -2px;
  }
</style>
