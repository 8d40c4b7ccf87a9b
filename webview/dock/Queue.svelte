<!-- The messages that wait for the model's next step. Unlike the dock, it does not shrink in a short panel. -->
<script lang="ts">
  import { dispatchAndFocusInput } from '../state/panel.svelte';
  import Icon from '../ui/Icon.svelte';
  import IconButton from '../ui/IconButton.svelte';

  let { queued }: { queued: string[] } = $props();

  function scrollToNewest(list: HTMLElement): void {
    list.children[queued.length - 1]?.scrollIntoView({ block: 'nearest' });
  }
</script>

<ul class="plain small" aria-label="Queued" {@attach scrollToNewest}>
  {#each queued as text, index (index)}
    <li class="line">
      <Icon name="indent" /><span class="muted">Queued</span><span class="grow clip">{text}</span><IconButton
        icon="discard"
        label="Take back"
        onclick={() => dispatchAndFocusInput({ type: 'dequeuePrompt', index })}
      />
    </li>
  {/each}
</ul>

<style>
  ul {
    max-height: max(24px, 10vh);
    padding-inline: 2px;
    overflow-y: auto;
  }
</style>
