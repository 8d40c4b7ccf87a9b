<script lang="ts">
  import type { ApprovalMode } from '../../extension/protocol/from-panel';
  import { dispatchAndFocusInput } from '../state/panel.svelte';
  import Choices from './Choices.svelte';

  const LABELS: Record<ApprovalMode, string> = {
    ask: 'Start, and ask before changes',
    acceptEdits: 'Start, and accept edits',
    auto: 'Start in Auto',
    allowAll: 'Start, and never ask',
  };

  let { turnEnd, currentMode }: { turnEnd: number; currentMode: ApprovalMode } = $props();
  // `allowAll` has no protection, so it is offered only to a session that already uses it.
  const modes = $derived([...new Set<ApprovalMode>([currentMode, 'ask', 'acceptEdits', 'auto'])]);

  function answerPlan(mode?: ApprovalMode): void {
    dispatchAndFocusInput({ type: 'answerPlan', turnEnd, mode });
  }
</script>

<Choices
  label="Plan approval"
  icon="checklist"
  text="Start the plan above?"
  options={modes.map((mode) => LABELS[mode])}
  onchoose={(index) => answerPlan(modes[index])}
>
  <button class="link small" onclick={() => answerPlan()}>Keep planning</button>
</Choices>
