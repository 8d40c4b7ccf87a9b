<script lang="ts">
  import { formatPlural } from '../../extension/protocol/format';
  import type { LineCounts, Row } from '../../extension/protocol/rows';
  import { queryHost } from '../state/host';
  import { dispatchAction, panel } from '../state/panel.svelte';
  import Icon from '../ui/Icon.svelte';
  import IconButton from '../ui/IconButton.svelte';

  const ICONS = { created: 'diff-added', edited: 'edit', deleted: 'diff-removed' };
  /** A longer list would push the reply and the card's buttons out of view. */
  const COLLAPSED_FILE_COUNT = 6;

  let { row }: { row: Row<'changes'> } = $props();
  const { turnEnd, files, total } = $derived(row);
  const key = $derived(`changes ${turnEnd}`);
  const isCollapsible = $derived(files.length > COLLAPSED_FILE_COUNT + 1);
  const isCollapsed = $derived(isCollapsible && !panel.expandedKeys.has(key));
  let lineCounts = $state.raw<(LineCounts | null)[]>([]);

  // The host sends the row again after any undo in it, which can change the counts.
  $effect(() => {
    const requestedRow = row;
    void queryHost({ kind: 'lineCounts', turnEnd: row.turnEnd }).then((counts) => {
      if (row === requestedRow) lineCounts = counts ?? [];
    });
  });
</script>

{#if total}
  <div class="card">
    <div class="line head">
      <h2 class="grow">{formatPlural(total, 'file')} changed</h2>
      {#if total > files.length || files.some(({ undone }) => !undone)}
        <button
          class="quiet link small"
          disabled={panel.busy}
          onclick={() => dispatchAction({ type: 'undoChanges', turnEnd })}
        >
          Undo all
        </button>
      {/if}
    </div>
    <div class="line">
      <button
        class="quiet link small"
        title="Open this turn's changes in the diff editor"
        onclick={() => dispatchAction({ type: 'showChange', turnEnd })}
      >
        Review
      </button>
      <button
        class="quiet link small"
        title="Open all of the session's changes in the diff editor"
        onclick={() => dispatchAction({ type: 'showSessionChanges' })}
      >
        Review session
      </button>
    </div>
    <ul class="plain">
      {#each isCollapsed ? files.slice(0, COLLAPSED_FILE_COUNT) : files as { path, change, undone, omission }, file (path)}
        {const slash = $derived(path.lastIndexOf('/'))}
        {const counts = $derived(lineCounts[file])}
        <li class="line">
          <button
            class="quiet grow"
            aria-label="Review {path}, {change}"
            title="Open {path} in the diff editor"
            onclick={() => dispatchAction({ type: 'showChange', turnEnd, file })}
          >
            <Icon name={ICONS[change]} tone={change === 'created' ? 'good' : undefined} />
            <span class="clip">
              <span class={{ undone }}>{path.slice(slash + 1)}</span>
              <span class="muted small">{path.slice(0, Math.max(0, slash))}</span>
            </span>
          </button>
          {#if counts && !undone}
            <span class="small counts">
              <span class="added">+{counts.added}</span>
              <span class="removed">−{counts.removed}</span>
            </span>
          {/if}
          {#if undone}
            <span class="muted small state">Undone</span>
          {:else if omission}
            <span class="muted small state" title="No copy was saved, because {omission}.">No copy</span>
          {:else}
            <IconButton
              icon="discard"
              label="Undo {path}"
              disabled={panel.busy}
              onclick={() => dispatchAction({ type: 'undoChanges', turnEnd, file })}
            />
          {/if}
        </li>
      {/each}
    </ul>
    {#if total > files.length && !isCollapsed}<p class="muted small">And {total - files.length} more.</p>{/if}
    {#if isCollapsible}
      <button class="quiet link small" aria-expanded={!isCollapsed} onclick={() => panel.toggleExpanded(key)}>
        {isCollapsed ? 'Show more files' : 'Show fewer files'}
      </button>
    {/if}
  </div>
{/if}

<style>
  .card {
    padding: 4px 6px 6px;
  }
  .head {
    min-height: 24px;
  }
  h2 {
    font-weight: 600;
  }
  h2,
  p,
  .state {
    padding-inline: 4px;
  }
  .counts {
    flex: none;
    font-variant-numeric: tabular-nums;
  }
  .added {
    color: color-mix(in srgb, var(--vscode-gitDecoration-addedResourceForeground) 75%, var(--vscode-foreground));
  }
  .removed {
    color: color-mix(in srgb, var(--vscode-gitDecoration-deletedResourceForeground) 65%, var(--vscode-foreground));
  }
  .undone {
    text-decoration: line-through;
  }
</style>
