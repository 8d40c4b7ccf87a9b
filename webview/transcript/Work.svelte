<!-- A run of thinking blocks and tool calls. When collapsed, it shows a summary line, the steps that are in progress, and the edits, failed commands and sub-agents. -->
<script lang="ts">
  import type { Step } from '../../extension/protocol/rows';
  import { panel } from '../state/panel.svelte';
  import Icon from '../ui/Icon.svelte';
  import { summariseRun } from './run-summary';
  import StepCard from './StepCard.svelte';

  /** `isSearchedAgent` is false for the steps of a sub-agent other than the one that holds the active match. */
  let { steps, agent, isSearchedAgent = true }: { steps: Step[]; agent?: string; isSearchedAgent?: boolean } = $props();
  const getStepKey = (step?: Step): string => `${agent ?? ''}/${step?.key}`;
  const key = $derived(`run ${getStepKey(steps[0])}`);
  const isCollapsible = $derived(steps.filter(({ sort }) => sort !== 'thought').length > 1);
  const open = $derived(panel.expandedKeys.has(key));
  const match = $derived(panel.activeMatch?.match);
  const isSearchTarget = (step: Step): boolean => (agent ? match?.inner : match)?.step === step.key && isSearchedAgent;
  const isVisibleWhenCollapsed = (step: Step): boolean =>
    step.state === 'running' ||
    step.state === 'waiting' ||
    (step.sort === 'edit' && step.happened) ||
    Boolean(step.failure || step.agent) ||
    isSearchTarget(step) ||
    panel.expandedKeys.has(getStepKey(step));
  const visibleSteps = $derived(!isCollapsible || open ? steps : steps.filter(isVisibleWhenCollapsed));

  function toggleRun(): void {
    if (open) for (const step of steps) panel.expandedKeys.delete(getStepKey(step));
    panel.toggleExpanded(key);
  }
</script>

{#if isCollapsible}
  <button class="quiet muted run" aria-expanded={open} onclick={toggleRun}>
    <Icon name={open ? 'chevron-down' : 'chevron-right'} />
    <span class="wrap">{summariseRun(steps)}</span>
  </button>
{/if}
{#if visibleSteps.length}
  <ul class={['plain', { nested: isCollapsible }]}>
    {#each visibleSteps as step (step.key)}
      <li data-active-match={(isSearchTarget(step) && (Boolean(agent) || !match?.inner)) || undefined}>
        <StepCard
          {step}
          {agent}
          open={panel.expandedKeys.has(getStepKey(step)) || isSearchTarget(step)}
          ontoggle={() => panel.toggleExpanded(getStepKey(step))}
        />
      </li>
    {/each}
  </ul>
{/if}

<style>
  .run {
    display: flex;
    max-width: 100%;
    align-items: start;
    margin-left: -4px;
    padding-block: 2px;
  }
  .run :global(.codicon) {
    margin-top: 3px;
  }
  .nested {
    margin-left: 6px;
    padding-left: 13px;
    border-left: 1px solid var(--line);
  }
</style>
