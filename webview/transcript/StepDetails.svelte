<script lang="ts">
  import { untrack } from 'svelte';
  import { formatPlural } from '../../extension/protocol/format';
  import { MAX_ROWS_PER_UPDATE, type Step, type StepDetail } from '../../extension/protocol/rows';
  import { MASK } from '../../extension/protocol/secrets';
  import Markdown from '../markdown/Markdown.svelte';
  import { queryHost } from '../state/host';
  import { panel } from '../state/panel.svelte';
  import Checklist from '../ui/Checklist.svelte';
  import DiffView from '../ui/DiffView.svelte';
  import RevealButton from '../ui/RevealButton.svelte';
  import Scrollable from '../ui/Scrollable.svelte';
  import RowView from './RowView.svelte';

  const HEIGHT = '280px';
  const REFRESH_MS = 400;

  let { step, agent }: { step: Step; agent?: string } = $props();
  let detail = $state.raw<StepDetail>({});
  /** Index of the first sub-agent row to show, once the user has requested earlier rows. */
  let from = $state<number>();
  /** The end of the range of sub-agent rows, if Find has moved it from the last row. */
  let to = $state<number>();
  let reveal = $state(false);
  const hasMask = $derived(!detail.agent && !detail.plan && JSON.stringify(detail).includes(MASK));
  const key = $derived(step.key);
  const phase = $derived(step.state);
  const wasRunningWhenOpened = untrack(() => phase === 'running' || phase === 'waiting');

  const innerMatch = $derived(
    !agent && panel.activeMatch?.match.step === key ? panel.activeMatch.match.inner : undefined,
  );

  $effect.pre(() => {
    if (!innerMatch) return;
    from = innerMatch.index - (innerMatch.index % MAX_ROWS_PER_UPDATE);
    to = innerMatch.index - (innerMatch.index % MAX_ROWS_PER_UPDATE) + MAX_ROWS_PER_UPDATE;
  });

  function showEarlier(earlier: number): void {
    panel.isAutoScrolling = false;
    from = Math.max(0, earlier - MAX_ROWS_PER_UPDATE);
  }

  $effect(() => {
    const query = { kind: 'detail', step: key, agent, from, to, reveal } as const;
    const loadDetail = async (): Promise<void> => void (detail = (await queryHost(query)) ?? {});
    void loadDetail();
    if (phase !== 'running') return;
    const timer = setInterval(loadDetail, REFRESH_MS);
    return () => clearInterval(timer);
  });
</script>

{#if detail.thought}
  <div class="aside muted"><Markdown text={detail.thought} /></div>
{:else if detail.plan}
  <div class="aside small"><Checklist plan={detail.plan} /></div>
{:else if detail.agent}
  {const { name, rows, earlier, later } = $derived(detail.agent)}
  <div class="aside agent">
    <p class="muted small">{step.agent?.model}</p>
    {#if earlier}
      <button class="link small" onclick={() => showEarlier(earlier)}>
        Show {formatPlural(Math.min(earlier, MAX_ROWS_PER_UPDATE), 'earlier row')}
      </button>
    {/if}
    {#each rows as row, index (earlier + index)}<div
        data-active-match={(innerMatch?.index === earlier + index && !innerMatch.step) || undefined}
      >
        <RowView {row} agent={name} isSearchedAgent={Boolean(innerMatch)} />
      </div>{/each}
    {#if later}
      <button class="link small" onclick={() => (to = earlier + rows.length + MAX_ROWS_PER_UPDATE)}>
        Show {formatPlural(Math.min(later, MAX_ROWS_PER_UPDATE), 'later row')}
      </button>
    {/if}
  </div>
{:else if detail.input || detail.diff || detail.output || detail.note}
  <div class="card">
    {#if detail.input}<Scrollable label="Input" height="120px"><pre class="wrap">{detail.input}</pre></Scrollable>{/if}
    {#if detail.diff}<DiffView diff={detail.diff} height={HEIGHT} />{/if}
    {#if detail.output}
      <Scrollable label="Output" height={HEIGHT} followsEnd={wasRunningWhenOpened}>
        <pre class="wrap">{detail.output}</pre>
      </Scrollable>
    {/if}
    {#if detail.note}<p class="muted small">{detail.note}</p>{/if}
  </div>
{/if}
{#if reveal || hasMask}<RevealButton revealed={reveal} ontoggle={() => (reveal = !reveal)} />{/if}

<style>
  .aside {
    margin: 2px 0 6px 6px;
    padding-left: 13px;
    border-left: 1px solid var(--line);
  }
  .agent > div {
    margin-top: 6px;
  }
  .card {
    margin-block: 2px 6px;
    overflow: hidden;
    background: var(--vscode-editor-background);
  }
  .card > :global(* + *) {
    border-top: 1px solid var(--line);
  }
  .card :is(pre, p) {
    padding: 6px 8px;
  }
</style>
