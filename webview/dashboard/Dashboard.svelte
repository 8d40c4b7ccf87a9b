<script lang="ts">
  import { type Grouping, type SessionUsage, toDashboardSchema } from '../../extension/protocol/dashboard';
  import { formatHitRate, formatSavings } from '../../extension/protocol/format-totals';
  import { formatCost, formatTokens, formatPlural } from '../../extension/protocol/format';
  import { addTotals, ZERO_TOTALS } from '../../extension/protocol/totals';
  import Chart from './Chart.svelte';
  import Choice from './Choice.svelte';
  import { listEntriesSince, getFirstDay, groupEntries, type Measure, buildTimeline } from './grouping';
  import { host, type View } from './host';
  import Table from './Table.svelte';

  const GROUPINGS: Record<Grouping, string> = {
    model: 'Model',
    project: 'Project',
    day: 'Day',
    'model-by-day': 'Model by day',
    session: 'Session',
  };
  const MEASURES: Record<Measure, string> = { cost: 'Spend', tokens: 'Tokens' };
  const RANGES_IN_DAYS = [7, 30, 90, 0];

  // The webview is destroyed while its tab is hidden, so the options are persisted in its state.
  const view = $state<View>({ days: 30, grouping: 'model', measure: 'cost', ...host.getState() });
  $effect(() => host.setState($state.snapshot(view)));

  let sessions = $state.raw<SessionUsage[]>([]);
  let receivedSessions: SessionUsage[] = [];
  let now = $state.raw(new Date());
  let loading = $state(true);
  let failure = $state('');

  const first = $derived(getFirstDay(view.days, now));
  const entries = $derived(listEntriesSince(sessions, first));
  const groups = $derived(groupEntries(entries, view.grouping, view.measure));
  const total = $derived(groups.map((group) => group.totals).reduce(addTotals, ZERO_TOTALS));
  const sessionCount = $derived(new Set(entries.map((entry) => entry.session)).size);
  const damagedCount = $derived(sessions.filter((session) => session.damaged).length);
  const figures = $derived({
    'Estimated spend': formatCost(total.cost),
    'Input tokens': formatTokens(total.input),
    'Output tokens': formatTokens(total.output),
    'Cache hit rate': formatHitRate(total),
    'Saved by caching': formatSavings(total),
    'Saved by folds, trims and cache renewals (estimate)': formatSavings({ saved: total.savedVersusBaseline }),
  });

  function loadSessions(): void {
    [loading, failure, now] = [true, '', new Date()];
    host.postMessage({ type: 'load' });
  }

  function handleMessage(event: MessageEvent): void {
    const { data: message } = toDashboardSchema.safeParse(event.data);
    if (message?.type === 'failed') [loading, failure] = [false, message.message];
    if (message?.type === 'stale') {
      now = new Date();
      host.postMessage({ type: 'load' });
    }
    if (message?.type !== 'sessions') return;
    receivedSessions = message.first ? message.sessions : [...receivedSessions, ...message.sessions];
    // A background refresh replaces the figures once, so that partial totals never appear.
    if (loading || message.last) sessions = receivedSessions;
    if (message.last) loading = false;
  }

  loadSessions();
</script>

<svelte:window onmessage={handleMessage} />

<main>
  <header>
    <h1>Usage</h1>
    <select aria-label="Period" bind:value={view.days}>
      {#each RANGES_IN_DAYS as days (days)}
        <option value={days}>{days ? `Last ${days} days` : 'All time'}</option>
      {/each}
    </select>
    <button onclick={loadSessions}><span class="codicon codicon-refresh" aria-hidden="true"></span>Refresh</button>
    <button
      disabled={loading || !groups.length}
      onclick={() => host.postMessage({ type: 'export', grouping: view.grouping, groups })}
    >
      <span class="codicon codicon-desktop-download" aria-hidden="true"></span>Export CSV
    </button>
  </header>

  <p role="status" class="muted">
    {#if loading}
      Reading sessions…
    {:else if failure}
      {failure}
    {:else if !entries.length}
      No saved session made a request in this period.
    {:else}
      {formatPlural(total.requests, 'request')} in {formatPlural(sessionCount, 'saved session')}.
    {/if}
    {#if total.unpriced}Spend is incomplete: {formatPlural(total.unpriced, 'request')} had no price.{/if}
    {#if damagedCount}{formatPlural(damagedCount, 'session')} could not be read in full.{/if}
  </p>

  {#if entries.length}
    <dl>
      {#each Object.entries(figures) as [name, figure] (name)}
        <div>
          <dt class="muted">{name}</dt>
          <dd>{figure}</dd>
        </div>
      {/each}
    </dl>

    <header>
      <h2>{MEASURES[view.measure]} over time</h2>
      <Choice label="Measure" options={MEASURES} bind:value={view.measure} />
    </header>
    <Chart timeline={buildTimeline(entries, view.grouping, view.measure, first, now)} measure={view.measure} />

    <header>
      <h2>{view.grouping === 'model-by-day' ? 'By day and model' : `By ${view.grouping}`}</h2>
      <Choice label="Group by" options={GROUPINGS} bind:value={view.grouping} />
    </header>
    {#key view.grouping}<Table
        heading={GROUPINGS[view.grouping]}
        {groups}
        showsDates={view.grouping === 'session'}
      />{/key}
  {/if}
</main>

<style>
  main {
    max-width: 1000px;
    margin: 0 auto;
    padding: 0 clamp(12px, 4vw, 32px) 32px;
  }
  header {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 8px;
    margin-top: 24px;
  }
  header > :first-child {
    margin: 0 auto 0 0;
  }
  h1 {
    font-size: 1.8em;
    font-weight: 600;
  }
  p {
    margin: 4px 0 16px;
  }
  dl {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(125px, 1fr));
    gap: 8px;
    margin: 0;
  }
  dl div {
    padding: 10px 12px;
    border: 1px solid var(--line);
    border-radius: 6px;
  }
  dd {
    margin: 0;
    font-size: 1.5em;
    font-weight: 600;
  }
</style>
