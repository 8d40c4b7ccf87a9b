<script lang="ts">
  import { untrack } from 'svelte';
  import { Virtualizer, type VirtualizerHandle } from 'virtua/svelte';
  import { MAX_ROWS_PER_UPDATE } from '../../extension/protocol/rows';
  import type { ActivityView } from '../../extension/protocol/to-panel';
  import { draft } from '../state/draft.svelte';
  import { host } from '../state/host';
  import { panel } from '../state/panel.svelte';
  import IconButton from '../ui/IconButton.svelte';
  import Activity from './Activity.svelte';
  import { highlightMatches } from './search-highlight';
  import RowView from './RowView.svelte';

  const ESTIMATED_ROW_HEIGHT_PX = 72;
  const END_TOLERANCE_PX = 8;
  /** Minimum interval between requests for the same page. */
  const PAGE_THROTTLE_MS = 200;

  let { activity }: { activity: ActivityView } = $props();
  let list = $state<VirtualizerHandle>();
  let scroller = $state<HTMLElement>();
  let lastScroll = { top: 0, height: 0 };
  let lastPageRequest = { page: -1, at: 0 };

  const count = $derived(panel.view.count);
  const indexes = $derived([...Array(count).keys()]);
  const streaming = $derived.by(() => {
    const row = panel.view.rows.get(count - 1);
    if (row?.kind === 'work') return row.steps.at(-1)?.state === 'running';
    return row?.kind === 'reply' && row.eventId === undefined;
  });

  /** Whether the row at `index` is the final reply after a run of tool calls. */
  function isReplyAfterToolCalls(index: number): boolean {
    const { rows } = panel.view;
    const [before, row] = [rows.get(index - 1), rows.get(index)];
    if (row?.kind !== 'reply' || row.eventId === undefined || row.narration || before?.kind !== 'work') return false;
    return before.steps.some(({ sort }) => sort !== 'thought');
  }

  function fetchRow(index: number): void {
    const page = Math.floor(index / MAX_ROWS_PER_UPDATE);
    if (page === lastPageRequest.page && performance.now() - lastPageRequest.at < PAGE_THROTTLE_MS) return;
    lastPageRequest = { page, at: performance.now() };
    host.postMessage({ type: 'rows', from: page * MAX_ROWS_PER_UPDATE, to: (page + 1) * MAX_ROWS_PER_UPDATE });
  }

  function isAtEnd({ scrollHeight, scrollTop, clientHeight }: HTMLElement): boolean {
    return scrollHeight - scrollTop - clientHeight < END_TOLERANCE_PX;
  }

  function applyAutoScroll(): void {
    if (panel.isAutoScrolling && scroller) scroller.scrollTop = scroller.scrollHeight;
  }

  // Shrinking content also reduces `scrollTop`, so only a decrease without shrinkage counts as user scrolling.
  function handleScroll({ currentTarget }: { currentTarget: HTMLElement }): void {
    const { scrollTop: top, scrollHeight: height } = currentTarget;
    if (isAtEnd(currentTarget)) panel.isAutoScrolling ||= top > lastScroll.top;
    else if (top < lastScroll.top && height >= lastScroll.height) panel.isAutoScrolling = false;
    lastScroll = { top, height };
  }

  function observeResizes(element: HTMLElement): () => void {
    const observer = new ResizeObserver(() => {
      if (scroller && isAtEnd(scroller) && !panel.activeMatch) panel.isAutoScrolling = true;
      applyAutoScroll();
    });
    observer.observe(element);
    return () => observer.disconnect();
  }

  function handleWheel({ deltaY }: WheelEvent): void {
    if (deltaY < 0 && scroller?.scrollTop) panel.isAutoScrolling = false;
  }

  function scrollToEnd(): void {
    panel.isAutoScrolling = true;
    draft.focus();
  }

  $effect(applyAutoScroll);

  $effect(() => {
    const { activeMatch } = panel;
    if (!activeMatch || !scroller) return;
    panel.isAutoScrolling = false;
    // `scrollToIndex` keeps adjusting briefly, which would override the scroll to a match within a rendered row.
    if (!scroller.querySelector('[data-active-match]')) untrack(() => list?.scrollToIndex(activeMatch.match.index));
    return highlightMatches(scroller, activeMatch.text, activeMatch.match.nth);
  });
</script>

<div class="frame">
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <section
    aria-label="Conversation"
    tabindex="0"
    bind:this={scroller}
    onscroll={handleScroll}
    onwheel={handleWheel}
    {@attach observeResizes}
  >
    {#if scroller}
      <div {@attach observeResizes}>
        <Virtualizer
          bind:this={list}
          data={indexes}
          itemSize={ESTIMATED_ROW_HEIGHT_PX}
          scrollRef={scroller}
          bufferSize={400}
        >
          {#snippet children(index)}
            {const row = $derived(panel.view.rows.get(index))}
            {const match = $derived(panel.activeMatch?.match)}
            {#if row}
              <div
                class="column row {row.kind}-row"
                data-active-match={(match?.index === index && !match.step) || undefined}
              >
                {#if isReplyAfterToolCalls(index)}<hr aria-hidden="true" />{/if}
                <RowView {row} />
              </div>
            {:else}
              <div style:height="{ESTIMATED_ROW_HEIGHT_PX}px" {@attach () => fetchRow(index)}></div>
            {/if}
          {/snippet}
        </Virtualizer>
        <div class={['column end', { busy: panel.busy && activity.state !== 'approval' }]}>
          <Activity {activity} {streaming} />
        </div>
      </div>
    {/if}
  </section>
  {#if !panel.isAutoScrolling}
    <div class="card jump">
      <IconButton icon="arrow-down" label="Scroll to the end" onclick={scrollToEnd} />
    </div>
  {/if}
</div>

<style>
  .frame {
    position: relative;
    flex: 1;
    min-height: 48px;
    border-top: 1px solid var(--line);
  }
  section {
    position: absolute;
    inset: 0;
    overflow: hidden auto;
    overflow-anchor: none;
  }
  /*
   * The virtualizer disables pointer events while it scrolls, which lasts for a whole streamed reply and restyles every
   * row.
   */
  section > div > :global(:first-child) {
    pointer-events: auto !important;
  }
  .row {
    padding-block: 5px;
  }
  .work-row {
    padding-block: 2px;
  }
  .user-row {
    padding-block: 16px 8px;
  }
  .row[data-active-match] {
    box-shadow: inset 2px 0 var(--vscode-focusBorder);
  }
  .end {
    padding-block: 2px 4px;
  }
  /* Reserves the activity line's height during a turn, so that the rows above do not shift when it toggles. */
  .busy {
    min-height: 30px;
  }
  hr {
    margin: 0 0 10px;
    border: 0;
    border-top: 1px solid var(--line);
  }
  .jump {
    position: absolute;
    left: calc(50% - 13px);
    bottom: 8px;
    display: flex;
    background: var(--vscode-editorWidget-background);
  }
</style>
