<script lang="ts">
  import type { JobView } from '../../extension/protocol/to-panel';
  import { dispatchAndFocusInput, panel } from '../state/panel.svelte';
  import { formatDuration, getReactiveTime } from '../state/time';
  import Icon from '../ui/Icon.svelte';
  import IconButton from '../ui/IconButton.svelte';
  import Scrollable from '../ui/Scrollable.svelte';

  let { jobs }: { jobs: JobView[] } = $props();
</script>

<section class="card small" aria-label="Running jobs">
  {#each jobs as { id, command, startedAt, output } (id)}
    {const isExpanded = $derived(panel.expandedKeys.has(`job:${id}`))}
    <div class="line">
      <button class="quiet grow" aria-expanded={isExpanded} onclick={() => panel.toggleExpanded(`job:${id}`)}>
        <Icon name={isExpanded ? 'chevron-down' : 'chevron-right'} />
        <span class="clip" title={command}>{command}</span>
      </button>
      <span class="muted elapsed">Running {formatDuration(getReactiveTime() - startedAt)}</span>
      <IconButton
        icon="debug-stop"
        label="Stop {command}"
        onclick={() => dispatchAndFocusInput({ type: 'command', line: `/jobs stop ${id}` })}
      />
    </div>
    {#if isExpanded}
      <Scrollable label="Output of {command}" height="20vh" followsEnd>
        <pre class="wrap">{output || 'No output yet.'}</pre>
      </Scrollable>
      <p class="muted">Leaving this session or reloading the window ends this job.</p>
    {/if}
  {/each}
</section>

<style>
  section {
    padding: 2px 4px;
  }
  button {
    display: flex;
    justify-content: start;
    min-width: 0;
  }
  .elapsed {
    flex: none;
  }
  pre,
  p {
    padding: 2px 6px;
  }
</style>
