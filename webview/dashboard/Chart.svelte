<script lang="ts">
  import { formatCost, formatTokens } from '../../extension/protocol/format';
  import type { Measure, Timeline } from './grouping';

  const MAX_DATE_LABELS = 6;

  let { timeline, measure }: { timeline: Timeline; measure: Measure } = $props();

  const format = $derived(measure === 'cost' ? formatCost : formatTokens);
  const peak = $derived(timeline.columns.reduce((best, column) => (column.total > best.total ? column : best)));
  // The axis maximum, rounded up so that its half is also a round number.
  const axisMaximum = $derived.by(() => {
    const magnitude = 10 ** Math.floor(Math.log10(peak.total || 1));
    return magnitude * ([1, 2, 3, 4, 6, 8].find((step) => step * magnitude >= peak.total) ?? 10);
  });
  const labelInterval = $derived(Math.ceil(timeline.columns.length / MAX_DATE_LABELS));

  function formatPeriod(period: string): string {
    const isMonth = period.length === 7;
    const parts = isMonth ? ({ year: 'numeric' } as const) : ({ day: 'numeric' } as const);
    return new Date(`${period}${isMonth ? '-01' : ''}T12:00`).toLocaleDateString(undefined, {
      month: 'short',
      ...parts,
    });
  }

  function formatTooltip({ period, total, values }: Timeline['columns'][number]): string {
    const parts = values.flatMap((value, rank) => (value ? [`${timeline.series[rank]}: ${format(value)}`] : []));
    return [`${formatPeriod(period)}: ${format(total)}`, ...parts].join('\n');
  }
</script>

<div
  class="chart"
  role="img"
  aria-label="Highest on {formatPeriod(peak.period)}, at {format(peak.total)}. Group by day for the figures as a table."
>
  <div class="scale muted">
    {#each [axisMaximum, axisMaximum / 2, 0] as mark (mark)}
      <span>{mark ? format(mark) : 0}</span>
    {/each}
  </div>
  <div class="columns">
    {#each timeline.columns as column, index (column.period)}
      <div class="column" title={formatTooltip(column)}>
        {#each column.values as value, rank (rank)}
          {#if value}<div class="part series-{rank}" style:height="{(value / axisMaximum) * 100}%"></div>{/if}
        {/each}
        {#if index % labelInterval === Math.floor(labelInterval / 2)}
          <span class="date muted">{formatPeriod(column.period)}</span>
        {/if}
      </div>
    {/each}
  </div>
</div>
<ul aria-label="Legend">
  {#each timeline.series as name, rank (rank)}
    <li title={name}><span class="swatch series-{rank}"></span>{name}</li>
  {/each}
</ul>

<style>
  .chart {
    display: flex;
    gap: 8px;
    height: 190px;
    margin: 20px 0 30px;
    font-size: 0.9em;
  }
  .scale {
    display: flex;
    flex-direction: column;
    justify-content: space-between;
    margin: -0.7em 0;
    text-align: right;
  }
  .columns {
    display: flex;
    flex: 1;
    min-width: 0;
    border-block: 1px solid var(--line);
    background: linear-gradient(var(--line), var(--line)) center / 100% 1px no-repeat;
  }
  .column {
    position: relative;
    display: flex;
    flex: 1;
    flex-direction: column-reverse;
    align-items: center;
    min-width: 0;
  }
  .column:hover {
    background: var(--vscode-list-hoverBackground);
  }
  .part {
    width: 72%;
    max-width: 56px;
  }
  .date {
    position: absolute;
    top: calc(100% + 4px);
    white-space: nowrap;
  }
  ul {
    display: flex;
    flex-wrap: wrap;
    gap: 2px 16px;
    margin: 0;
    padding: 0;
    list-style: none;
  }
  li {
    max-width: 32ch;
    overflow: hidden;
    text-overflow: ellipsis;
    white-space: nowrap;
  }
</style>
