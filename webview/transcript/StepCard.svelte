<script lang="ts">
  import { formatCost, formatPlural } from '../../extension/protocol/format';
  import type { Step } from '../../extension/protocol/rows';
  import { dispatchAction, panel } from '../state/panel.svelte';
  import { formatElapsedTime, getReactiveTime } from '../state/time';
  import Icon from '../ui/Icon.svelte';
  import IconButton from '../ui/IconButton.svelte';
  import StepDetails from './StepDetails.svelte';
  import Tail from './Tail.svelte';

  const STATE_ICONS = {
    waiting: undefined,
    done: undefined,
    running: 'loading',
    failed: 'error',
    refused: 'circle-slash',
    stopped: 'stop-circle',
  };

  let { step, agent, open, ontoggle }: { step: Step; agent?: string; open: boolean; ontoggle: () => void } = $props();
  const statusLabel = $derived(['failed', 'refused', 'stopped'].includes(step.state) && (step.outcome ?? step.state));
  const isTimerVisible = $derived(
    step.agent ? !step.agent.needsUser : panel.view.status?.activity.state !== 'approval',
  );
</script>

<div class="line hover-area">
  <button class="quiet muted" aria-expanded={open} title={step.outcome} onclick={ontoggle}>
    {#if step.agent?.needsUser}<Icon name="bell-dot" tone="warning" />{:else}<Icon
        name={STATE_ICONS[step.state] ?? step.icon}
        tone={step.state === 'failed' ? 'error' : undefined}
      />{/if}
    {#if step.sort === 'read' || step.sort === 'edit'}
      <span>{step.verb}</span>
      <span class="clip from-start {step.sort}"><bdi dir="ltr">{step.subject}</bdi></span>
    {:else}
      <span class="clip">
        {step.verb}
        <span class={step.sort}>{step.subject}</span>
      </span>
    {/if}
    {#if statusLabel}<span class="remark clip small">{statusLabel}</span>{/if}
  </button>
  {#if step.lineCounts}
    <span class="figure small">
      <span class="added">+{step.lineCounts.added}</span> <span class="removed">−{step.lineCounts.removed}</span>
    </span>
  {:else if step.startedAt && isTimerVisible}
    <span class="figure muted small" role="timer">{formatElapsedTime(getReactiveTime() - step.startedAt)}</span>
  {/if}
  {#if step.file}
    {const file = $derived(step.file)}
    <span class="on-hover line">
      <IconButton
        icon="go-to-file"
        label="Open {step.subject}"
        onclick={() => dispatchAction({ type: 'openFile', ...file })}
      />
    </span>
  {/if}
</div>
{#if step.agent}
  {#if step.agent.needsUser}
    <p class="under clip small"><strong>Waiting for you:</strong> {step.agent.currentStep}</p>
  {:else if step.agent.currentStep}
    <p class="under clip small">{step.agent.currentStep}</p>
  {/if}
  <p class="under muted small">{formatPlural(step.agent.requests, 'step')} · ~{formatCost(step.agent.cost)}</p>
{/if}
{#if step.reason}<p class="under wrap small">“{step.reason}”</p>{/if}
{#if open}
  <StepDetails {step} {agent} />
{:else if step.failure}
  <div class="card failure"><pre class="wrap">{step.failure}</pre></div>
{:else if step.tail}
  <Tail text={step.tail} prose={step.sort === 'thought'} />
{/if}

<style>
  .hover-area {
    gap: 0;
    margin-left: -4px;
  }
  .from-start {
    margin-left: -2px;
  }
  .on-hover,
  .remark {
    flex: none;
    max-width: 50%;
  }
  .read,
  .edit,
  .command,
  .search,
  .agent {
    color: var(--vscode-foreground);
  }
  .command,
  .search {
    font: var(--small) var(--mono);
  }
  .figure {
    flex: none;
    padding-inline: 4px;
    font-variant-numeric: tabular-nums;
  }
  .added {
    color: color-mix(in srgb, var(--vscode-charts-green) 60%, var(--vscode-foreground));
  }
  .removed {
    color: color-mix(in srgb, var(--vscode-charts-red) 60%, var(--vscode-foreground));
  }
  .failure {
    margin-block: 2px 4px;
    padding: 6px 8px;
    border-left: 2px solid var(--vscode-errorForeground);
    background: var(--vscode-editor-background);
  }
  .failure pre {
    max-height: 8lh;
    overflow: hidden;
  }
  strong {
    font-weight: 600;
  }
  .under {
    padding-left: 20px;
  }
  .thought {
    font-style: italic;
  }
</style>
