<!-- Content that stays visible above the message box, regardless of the transcript's scroll position. -->
<script lang="ts">
  import type { Status } from '../../extension/protocol/to-panel';
  import { dispatchAction, dispatchAndFocusInput, panel } from '../state/panel.svelte';
  import Icon from '../ui/Icon.svelte';
  import IconButton from '../ui/IconButton.svelte';
  import MessageText from '../ui/MessageText.svelte';
  import Approval from './Approval.svelte';
  import Jobs from './Jobs.svelte';
  import Plan from './Plan.svelte';
  import PlanApproval from './PlanApproval.svelte';
  import Question from './Question.svelte';

  let { status }: { status: Status } = $props();
  const { plan, approval } = $derived(status);
  const settingError = $derived(status.contextStatus?.settingError);
  const notices = $derived(status.notices.filter(({ text }) => text !== settingError));
</script>

<div class="others">
  {#if !status.location.trusted}
    <div class="card notice small">
      <Icon name="workspace-untrusted" tone="warning" />
      <p class="grow">
        This workspace is not trusted, so Longwick runs no command, hook or MCP server in it.
        <button class="link" onclick={() => dispatchAction({ type: 'manageTrust' })}>Manage trust</button>
      </p>
    </div>
  {/if}
  {#if settingError}
    <div class="card notice error" role="alert">
      <Icon name="error" tone="error" />
      <p class="grow wrap">
        <MessageText text={settingError} />
        <button class="link" onclick={() => dispatchAction({ type: 'remedy', remedy: 'settings' })}>
          Open the setting
        </button>
      </p>
    </div>
  {/if}
  {#if plan.length}<Plan {plan} current={panel.busy && !approval && !panel.view.report} />{/if}
  {#if status.jobs.length}<Jobs jobs={status.jobs} />{/if}
  {#each notices as { id, level, text } (id)}
    <div class="card notice {level}" role={level === 'error' ? 'alert' : 'status'}>
      <Icon name={level} tone={level === 'info' ? undefined : level} />
      <p class="grow wrap"><MessageText {text} /></p>
      <IconButton icon="close" label="Dismiss" onclick={() => dispatchAndFocusInput({ type: 'dismissNotice', id })} />
    </div>
  {/each}
</div>
{#each approval ? [approval] : [] as { view, behind } (view.id)}<Approval {view} {behind} />{/each}
{#each status.question ? [status.question] : [] as view (view.id)}<Question {view} />{/each}
{#if status.proposedPlan !== null}<PlanApproval turnEnd={status.proposedPlan} currentMode={status.approvalMode} />{/if}

<style>
  /* These shrink first when height is limited, so that an approval's buttons stay visible. */
  .others {
    display: grid;
    flex-shrink: 1000;
    grid-template-columns: minmax(0, 1fr);
    gap: 6px;
    min-height: 26px;
    overflow-y: auto;
  }
  .others:not(:has(:global(*))) {
    display: none;
  }
  .notice {
    display: flex;
    align-items: start;
    gap: 6px;
    padding: 4px 4px 4px 8px;
    background: var(--tint);
  }
  .notice > :global(.codicon) {
    margin-top: 5px;
  }
  p {
    padding-block: 2px;
  }
  .error {
    border-color: var(--vscode-inputValidation-errorBorder);
  }
</style>
