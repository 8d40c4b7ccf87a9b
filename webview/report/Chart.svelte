<script lang="ts">
  import { formatCost, formatTokens, formatPlural } from '../../extension/protocol/format';
  import type { ReportBlock, RequestPoint } from '../../extension/protocol/report';
  import Icon from '../ui/Icon.svelte';

  const MARKS = {
    fold: { icon: 'fold', name: 'fold' },
    trim: { icon: 'remove', name: 'trim' },
    summary: { icon: 'book', name: 'summary' },
    miss: { icon: 'zap', name: 'cache miss' },
  };
  const SERIES = [
    { key: 'tokens', name: 'Context', format: formatTokens },
    { key: 'cost', name: 'Cost', format: formatCost },
  ] as const;

  let { heading, points, requestCount, requestsPerPoint }: Extract<ReportBlock, { type: 'chart' }> = $props();
  const marks = $derived(points.flatMap((point) => point.marks));

  function describePoint({ tokens, cost, marks }: RequestPoint, index: number): string {
    const first = index * requestsPerPoint + 1;
    const last = Math.min(first + requestsPerPoint - 1, requestCount);
    const figures =
      first === last
        ? `Request ${first}: ${formatTokens(tokens)} tokens, ${formatCost(cost)}`
        : `Requests ${first} to ${last}: up to ${formatTokens(tokens)} tokens, ${formatCost(cost)} in total`;
    return [figures, ...new Set(marks.map((mark) => MARKS[mark].name))].join(', ');
  }
</script>

<div>
  <h3>{heading}</h3>
  {#each SERIES as { key, name, format } (key)}
    {const peak = $derived(Math.max(0, ...points.map((point) => point[key])))}
    {#if peak}
      <p class="muted small">{name}, up to {format(peak)}</p>
      <div
        class="plot {key}"
        role="img"
        aria-label="{name} of {formatPlural(requestCount, 'request')}, up to {format(peak)}"
      >
        {#each points as point, index (index)}
          {const mark = $derived(key === 'tokens' && point.marks.at(-1))}
          <div class={['slot', { marked: point.marks.length }]} title={describePoint(point, index)}>
            {#if mark}<span class="mark"><Icon name={MARKS[mark].icon} /></span>{/if}
            <div class="bar" style:height="{(100 * point[key]) / peak}%"></div>
          </div>
        {/each}
      </div>
    {/if}
  {/each}
  <p class="buttons muted small">
    {#each new Set(marks) as mark (mark)}
      <span class="line">
        <Icon name={MARKS[mark].icon} />{MARKS[mark].name} ×{marks.filter((other) => other === mark).length}
      </span>
    {/each}
  </p>
</div>

<style>
  h3 {
    font-weight: 600;
  }
  .plot {
    display: flex;
    height: 44px;
    margin-bottom: 6px;
    border-bottom: 1px solid var(--line);
    color: var(--vscode-charts-green);
  }
  .tokens {
    height: 84px;
    padding-top: 16px;
    color: var(--vscode-charts-blue);
  }
  .slot {
    position: relative;
    display: flex;
    flex: 1;
    align-items: end;
    min-width: 0;
    max-width: 24px;
  }
  .slot:hover {
    background: var(--tint);
  }
  .marked {
    color: var(--vscode-charts-yellow);
  }
  .bar {
    width: max(1px, 100% - 1px);
    background: currentColor;
  }
  .mark {
    position: absolute;
    top: -16px;
    left: calc(50% - 7px);
    display: flex;
    color: var(--vscode-foreground);
  }
  .buttons {
    column-gap: 12px;
  }
</style>
