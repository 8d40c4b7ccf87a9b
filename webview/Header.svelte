<!-- The session title, or the rename field or find bar that replaces it, above the list of background sessions. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import type { Status } from '../extension/protocol/to-panel';
  import { isComposing } from './composer/keys';
  import { draft } from './state/draft.svelte';
  import { dispatchAction, panel } from './state/panel.svelte';
  import FindBar from './transcript/FindBar.svelte';
  import Icon from './ui/Icon.svelte';
  import IconButton from './ui/IconButton.svelte';

  let { status }: { status: Status } = $props();
  let mode = $state<'title' | 'find' | 'rename'>('title');
  let findBar = $state<FindBar>();
  const isTitleVisible = $derived(mode === 'title' && panel.view.count > 0);

  function showTitle(): void {
    mode = 'title';
    draft.focus();
  }

  function onFindKey(event: KeyboardEvent): void {
    if (event.key !== 'f' || !(event.ctrlKey || event.metaKey) || event.altKey) return;
    // Prevents the editor from opening its own find widget.
    event.stopPropagation();
    event.preventDefault();
    mode = 'find';
    findBar?.focus();
  }

  function saveTitle({ value }: HTMLInputElement): void {
    // Removing the field after Enter or Esc also blurs it.
    if (mode !== 'rename') return;
    mode = 'title';
    const title = value.trim();
    if (title && title !== status.session.title) dispatchAction({ type: 'command', line: `/rename ${title}` });
  }

  function onRenameKey(event: KeyboardEvent & { currentTarget: HTMLInputElement }): void {
    if (isComposing(event) || (event.key !== 'Enter' && event.key !== 'Escape')) return;
    event.preventDefault();
    if (event.key === 'Enter') saveTitle(event.currentTarget);
    showTitle();
  }

  function startRenaming(input: HTMLInputElement): void {
    input.value = untrack(() => status.session.title);
    input.focus();
    input.select();
  }
</script>

<svelte:document onkeydown={onFindKey} />

<header class="column">
  <div class="line title">
    <h1 class={isTitleVisible ? 'grow clip muted' : 'for-reader'}>{status.session.title}</h1>
    {#if mode === 'find'}
      <FindBar bind:this={findBar} onclose={showTitle} />
    {:else if mode === 'rename'}
      <input
        class="field grow small"
        aria-label="Session title"
        onkeydown={onRenameKey}
        onblur={({ currentTarget }) => saveTitle(currentTarget)}
        {@attach startRenaming}
      />
    {:else if isTitleVisible}
      <IconButton icon="edit" label="Rename the session" onclick={() => (mode = 'rename')} />
      <IconButton icon="search" label="Find" onclick={() => (mode = 'find')} />
    {/if}
  </div>
  {#each status.others as { id, title, needsUser } (id)}
    <button class="quiet small other" onclick={() => dispatchAction({ type: 'openSession', id })}>
      <Icon name={needsUser ? 'bell-dot' : 'loading'} tone={needsUser ? 'warning' : undefined} />
      <span class="clip grow">{title}</span>
      <span class={needsUser ? 'link' : 'muted'}>{needsUser ? 'Needs you' : 'Running'}</span>
    </button>
  {/each}
</header>

<style>
  .title {
    gap: 0;
  }
  h1 {
    font-size: var(--small);
    font-weight: normal;
  }
  input {
    height: 24px;
  }
  .other {
    display: flex;
    width: 100%;
  }
</style>
