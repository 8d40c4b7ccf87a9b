<script lang="ts">
  import type { UsageGroup } from '../../extension/protocol/dashboard';
  import { formatHitRate, formatSpend } from '../../extension/protocol/format-totals';
  import { formatCount, formatTokens } from '../../extension/protocol/format';

  const ROWS_PER_PAGE = 100;

  let { heading, groups, showsDates }: { heading: string; groups: UsageGroup[]; showsDates: boolean } = $props();
  let visibleRowCount = $state(ROWS_PER_PAGE);
</script>

<table aria-label="Usage by {heading.toLowerCase()}">
  <thead>
    <tr>
      <th scope="col">{heading}</th>
      {#if showsDates}<th scope="col">Last used</th>{/if}
      <th scope="col" class="minor">Requests</th>
      <th scope="col">Input</th>
      <th scope="col" class="minor">Output</th>
      <th scope="col">Cache hits</th>
      <th scope="col">Spend</th>
    </tr>
  </thead>
  <tbody>
    {#each groups.slice(0, visibleRowCount) as { key, label, detail, firstDay, lastDay, totals } (key)}
      <tr>
        <th scope="row" title="{label}{detail && `\n${detail}`}">{label} <span class="muted">{detail}</span></th>
        {#if showsDates}<td title="First used {firstDay}">{lastDay}</td>{/if}
        <td class="minor">{formatCount(totals.requests)}</td>
        <td>{formatTokens(totals.input)}</td>
        <td class="minor">{formatTokens(totals.output)}</td>
        <td>{formatHitRate(totals)}</td>
        <td>{formatSpend(totals)}</td>
      </tr>
    {/each}
  </tbody>
</table>
{#if groups.length > visibleRowCount}
  <button onclick={() => (visibleRowCount += ROWS_PER_PAGE)}>Show more ({groups.length - visibleRowCount} left)</button>
{/if}

<style>
  table {
    width: 100%;
    margin: 8px 0 12px;
    border-collapse: collapse;
  }
  th,
  td {
    padding: 6px 8px;
    border-bottom: 1px solid var(--line);
    text-align: right;
    white-space: nowrap;
  }
  th {
    font-weight: 600;
  }
  th:first-child {
    width: 50%;
    max-width: 0;
    padding-left: 0;
    overflow: hidden;
    text-align: left;
    text-overflow: ellipsis;
  }
  tbody th {
    font-weight: normal;
  }
  span {
    margin-left: 4px;
  }
  @media (max-width: 560px) {
    .minor {
      display: none;
    }
  }
</style>
