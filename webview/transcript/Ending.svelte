<!-- Why a turn ended early, with the ways to continue. -->
<script lang="ts">
  import { formatResetTime } from '../../extension/protocol/format';
  import type { RemedyName, Row } from '../../extension/protocol/rows';
  import { dispatchAndFocusInput, panel } from '../state/panel.svelte';
  import Icon from '../ui/Icon.svelte';
  import MessageText from '../ui/MessageText.svelte';

  const REMEDIES: Record<RemedyName, string> = {
    key: 'Enter a key',
    workspace: 'Enter the workspace id',
    model: 'Choose a model',
    compact: 'Compact',
    settings: 'Open settings',
    budget: 'Continue',
    reserve: 'Use the reserve',
    retry: 'Try again',
  };

  let { row, readOnly }: { row: Row<'ending'>; readOnly: boolean } = $props();
  const { remedy, failed, paused, resolved, resetsAt } = $derived(row);
  const isResumeScheduled = $derived(Boolean(panel.view.status?.resumesAt));
  const applyRemedy = (remedy: RemedyName): void => dispatchAndFocusInput({ type: 'remedy', remedy });
  const scheduleResume = (on: boolean): void => dispatchAndFocusInput({ type: 'scheduleResume', on });
</script>

<div class={['remark', (failed || paused) && !resolved ? 'card' : 'muted', { failed }]}>
  <Icon
    name={failed ? 'error' : paused ? 'debug-pause' : 'stop-circle'}
    tone={failed && !resolved ? 'error' : undefined}
  />
  <div class="grow">
    <p class="wrap"><MessageText text={row.text} /></p>
    {#if remedy && !readOnly && !panel.busy}
      {#if resetsAt && isResumeScheduled}
        <p class="schedule" role="status">Resumes at {formatResetTime(resetsAt)} if this workspace is open then.</p>
      {/if}
      <div class="buttons">
        {#if resetsAt}
          <button
            class={['button', { primary: !isResumeScheduled }]}
            onclick={() => scheduleResume(!isResumeScheduled)}
          >
            {isResumeScheduled ? 'Do not resume' : `Resume at ${formatResetTime(resetsAt)}`}
          </button>
        {/if}
        {#if remedy !== 'retry'}
          <button class={['button', { primary: !resetsAt }]} onclick={() => applyRemedy(remedy)}>
            {row.remedyLabel ?? REMEDIES[remedy]}
          </button>
        {/if}
        {#if remedy !== 'budget' && remedy !== 'reserve'}
          <button class="button" onclick={() => applyRemedy('retry')}>
            {failed || paused ? REMEDIES.retry : 'Continue'}
          </button>
        {/if}
      </div>
    {/if}
  </div>
</div>

<style>
  .remark {
    display: flex;
    gap: 6px;
    overflow-wrap: anywhere;
  }
  .remark > :global(.codicon) {
    margin-top: 3px;
  }
  .card {
    padding: 8px 10px;
  }
  .failed {
    border-color: var(--vscode-inputValidation-errorBorder);
  }
  .schedule,
  .buttons {
    margin-top: 6px;
  }
</style>
