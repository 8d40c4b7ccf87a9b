<script lang="ts">
  import { formatContextSize } from '../../extension/protocol/format';
  import type { Status } from '../../extension/protocol/to-panel';
  import { dispatchAction } from '../state/panel.svelte';
  import Icon from '../ui/Icon.svelte';
  import CacheNotice from './CacheNotice.svelte';

  const STATES: Record<Status['activity']['state'], string> = {
    idle: 'ready',
    thinking: 'working',
    tools: 'running tools',
    approval: 'needs you',
    compacting: 'compacting',
    retrying: 'retrying',
  };

  let { status }: { status: Status } = $props();
  const { location, activity, warming, contextStatus, cacheNotice } = $derived(status);
  const contextWarning = $derived(contextStatus?.warnings.find(({ kind }) => kind === 'context'));
  const limitWarnings = $derived(contextStatus?.warnings.filter(({ kind }) => kind !== 'context') ?? []);
  const idle = $derived(activity.state === 'idle');
  const state = $derived(warming ? `${idle ? '' : `${STATES[activity.state]}, `}warming` : STATES[activity.state]);
  const showContext = (): void => dispatchAction({ type: 'command', line: '/context' });
</script>

<footer class="column muted">
  <div class="rows">
    <div class="line model">
      {#if contextStatus}
        {const { model, effort, contextUsage } = $derived(contextStatus)}
        <button
          class="quiet"
          title="Change the model"
          onclick={() => dispatchAction(model ? { type: 'command', line: '/model --pick' } : { type: 'pickModel' })}
        >
          <span class="clip">{model?.name ?? 'Choose a model'}</span>
          <Icon name="chevron-down" />
        </button>
        {#if model?.efforts.length}
          <label class="quiet effort" title="Effort: more thinks for longer, and costs more">
            <select
              aria-label="Effort"
              value={effort ?? 'default'}
              onchange={({ currentTarget }) =>
                dispatchAction({ type: 'command', line: `/model --save ${currentTarget.value}` })}
            >
              <option value="default">default</option>
              {#each model.efforts as choice (choice)}<option value={choice}>{choice}</option>{/each}
            </select>
            <Icon name="chevron-down" />
          </label>
        {/if}
        {#if model}
          <button
            class={['quiet context', { 'near-limit': contextWarning }]}
            title={contextWarning?.text ?? 'See what is in the context'}
            onclick={showContext}
          >
            <span class="ring" style:--used="{(100 * contextUsage.tokens) / contextUsage.limit}%"></span>
            <span class="clip">{formatContextSize(contextUsage)}</span>
          </button>
        {/if}
      {/if}
    </div>
    <!-- A hint that overflows wraps onto a clipped line. -->
    <div class="facts">
      <span class="line always">
        <span class="clip" title={[location.folder, location.branch].filter(Boolean).join(', on ')}>
          {location.folder ?? 'No folder'}{#if location.branch}<Icon name="git-branch" />{location.branch}{/if}
        </span>
        <span class="state">· {state}</span>
      </span>
      <span class="hint">{idle ? 'Enter sends' : 'Esc stops'}</span>
    </div>
  </div>
  {#if limitWarnings.length}
    <div class="line">
      {#each limitWarnings as { kind, label, text }, index (index)}
        <button
          class="quiet near-limit"
          title={text}
          onclick={() => dispatchAction({ type: 'command', line: kind === 'quota' ? '/usage' : '/cost' })}
        >
          <Icon name="warning" /><span class="clip">{label}</span>
        </button>
      {/each}
    </div>
  {/if}
  {#if cacheNotice}<CacheNotice notice={cacheNotice} />{/if}
</footer>

<style>
  footer {
    flex: none;
    padding-block: 2px 4px;
    font-size: calc(var(--small) - 1px);
    white-space: nowrap;
    container-type: inline-size;
  }
  .model {
    gap: 0;
    height: 24px;
  }
  .quiet {
    gap: 3px;
  }
  .context {
    flex-shrink: 0;
    max-width: 45%;
    margin-left: auto;
  }
  .effort {
    flex: none;
  }
  .effort:hover {
    background: var(--vscode-toolbar-hoverBackground);
  }
  select {
    height: 24px;
    margin-right: -17px;
    padding-right: 16px;
    appearance: none;
    field-sizing: content;
  }
  select + :global(.codicon) {
    pointer-events: none;
  }
  option {
    color: var(--vscode-dropdown-foreground);
    background: var(--vscode-dropdown-background);
  }
  .quiet.near-limit {
    color: var(--vscode-statusBarItem-warningForeground);
    background: var(--vscode-statusBarItem-warningBackground);
  }
  .ring {
    flex: none;
    width: 11px;
    height: 11px;
    margin-right: 2px;
    border: 1px solid;
    border-radius: 50%;
    background: conic-gradient(currentColor var(--used), transparent 0);
  }
  .facts {
    display: flex;
    flex-wrap: wrap;
    gap: 10px;
    height: 18px;
    padding-inline: 4px;
    overflow: clip;
    line-height: 18px;
  }
  .always {
    gap: 4px;
  }
  .always :global(span.codicon.codicon) {
    margin-inline: 5px 2px;
    font-size: 12px;
    vertical-align: -2px;
  }
  .hint {
    margin-left: auto;
  }
  @container (width > 640px) {
    .rows {
      display: grid;
      grid-template-columns: auto minmax(0, 1fr);
      align-items: center;
      gap: 8px;
    }
  }
</style>
