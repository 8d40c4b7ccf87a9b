<script lang="ts">
  import type { PlanStep } from '../../extension/protocol/rows';
  import { dispatchAndFocusInput, panel } from '../state/panel.svelte';
  import Checklist from '../ui/Checklist.svelte';
  import Icon from '../ui/Icon.svelte';
  import IconButton from '../ui/IconButton.svelte';
  import Scrollable from '../ui/Scrollable.svelte';

  /** `current` is true while the turn runs and no approval or report needs the space. */
  let { plan, current }: { plan: PlanStep[]; current: boolean } = $props();
  let expandedOverride = $state<boolean>();
  const doneCount = $derived(plan.filter(({ status }) => status === 'done').length);
  const open = $derived(expandedOverride ?? (doneCount < plan.length && current));
</script>

<section class="card small" aria-label="Plan">
  <div class="line">
    <button class="quiet grow" aria-expanded={open} onclick={() => (expandedOverride = !open)}>
      <Icon name={open ? 'chevron-down' : 'chevron-right'} />
      <strong>Plan</strong>
      <span class="muted">{doneCount}/{plan.length}</span>
      {#if !open}<span class="clip muted">{plan.find(({ status }) => status === 'active')?.text}</span>{/if}
    </button>
    {#if !panel.busy}<IconButton
        icon="close"
        label="Dismiss the plan"
        onclick={() => dispatchAndFocusInput({ type: 'dismissPlan' })}
      />{/if}
  </div>
  {#if open}
    <Scrollable label="Steps of the plan" height="20vh">
      <div class="steps"><Checklist {plan} /></div>
    </Scrollable>
  {/if}
</section>

<style>
  button {
    display: flex;
    padding: 2px 8px;
  }
  strong {
    font-weight: 600;
  }
  .steps {
    padding: 0 8px 6px;
  }
</style>
