<!-- The session's activity, if no row already shows it. -->
<script lang="ts">
  import type { ActivityView } from '../../extension/protocol/to-panel';
  import { formatDuration, getReactiveTime } from '../state/time';
  import Icon from '../ui/Icon.svelte';
  import MessageText from '../ui/MessageText.svelte';
  import RowView from './RowView.svelte';
  import Tail from './Tail.svelte';

  const UNFINISHED = 'This turn was cut short, or is running in another window.';

  let { activity, streaming }: { activity: ActivityView; streaming: boolean } = $props();
</script>

{#if activity.state === 'retrying'}
  <p class="line">
    <Icon name="watch" tone="warning" /><span class="grow wrap"><MessageText text={activity.reason} /></span>
  </p>
  <p class="muted small wait">
    Trying again in {formatDuration(activity.until - getReactiveTime())} (attempt {activity.attempt} of {activity.attempts}).
    Esc stops.
  </p>
{:else if activity.state === 'compacting'}
  <p class="line muted"><Icon name="loading" />Summarising the conversation. Esc cancels.</p>
  {#if activity.tail}<Tail text={activity.tail} prose />{/if}
{:else if activity.state === 'thinking' && (activity.calling || !streaming)}
  <p class="line muted"><Icon name="loading" />{activity.calling ? `Preparing ${activity.calling}` : 'Working'}…</p>
{:else if activity.state === 'idle' && activity.unfinished}
  <RowView row={{ kind: 'ending', failed: false, text: UNFINISHED, remedy: 'retry' }} />
{/if}

<style>
  .line {
    min-height: 24px;
  }
  .wait {
    padding-left: 20px;
  }
</style>
