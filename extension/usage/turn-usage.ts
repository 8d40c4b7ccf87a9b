import { formatPlural } from '../protocol/format';
import { formatPercent, formatSpend } from '../protocol/format-totals';
import { addTotals, ZERO_TOTALS, type Totals } from '../protocol/totals';
import type { QuotaReading, SessionEvent } from '../session/events';
import type { ReadonlySessionLog } from '../session/readonly-log';
import { toUsageTotals } from './ledger';

/** The usage from a prompt or retry to its `turn_end`, including summaries and cache renewals before the next one. */
export interface RunUsage {
  totals: Totals;
  stepCount: number;
  durationMs: number;
  /** The fraction of each quota window that was used, by label. */
  quotaShares: Record<string, number>;
}

export interface TurnUsage {
  prompt: SessionEvent<'user'>;
  /** The first run, then one for each retry. */
  runs: RunUsage[];
}

const createRun = (): RunUsage => ({ totals: ZERO_TOTALS, stepCount: 0, durationMs: 0, quotaShares: {} });

/** Attributes each billed request to one turn, so that the turns sum to the session's total. */
class TurnIndex {
  /** Keyed by the id of the prompt. */
  readonly turns = new Map<number, TurnUsage>();
  /** Keyed by the id of the `turn_end` event. */
  readonly runs = new Map<number, RunUsage>();
  private turn: TurnUsage | undefined;
  private openRun: { startedAt: number; quota?: QuotaReading[] } | undefined;
  private readEventCount = 0;

  readNewEvents(log: ReadonlySessionLog): this {
    for (; this.readEventCount < log.events.length; this.readEventCount++) {
      const event = log.events[this.readEventCount] as SessionEvent;
      const previous = log.events[this.readEventCount - 1];
      if (event.parent !== previous?.id) {
        let ancestor = log.get(event.parent ?? -1);
        while (ancestor && !this.turns.has(ancestor.id)) ancestor = log.get(ancestor.parent ?? -1);
        this.turn = this.turns.get(ancestor?.id ?? -1) ?? this.turn;
        this.openRun = undefined;
      }
      if (event.type === 'user' && !event.steering) {
        this.turns.set(event.id, (this.turn = { prompt: event, runs: [createRun()] }));
        this.openRun = { startedAt: event.at };
      } else if (event.type === 'usage') this.addRequest(event);
      // An interrupted turn is closed when the session is reopened, which may be days later.
      else if (event.type === 'turn_end') this.closeRun(event, event.ending === 'interrupted' ? undefined : event.at);
    }
    return this;
  }

  private addRequest(event: SessionEvent<'usage'>): void {
    const isStep = event.purpose === 'step' && !event.agent;
    if (isStep && !this.openRun) {
      this.turn?.runs.push(createRun());
      this.openRun = { startedAt: event.startedAt };
    }
    const run = this.turn?.runs.at(-1);
    if (!run) return;
    run.totals = addTotals(run.totals, toUsageTotals(event));
    if (!this.openRun) return;
    run.durationMs = event.at - this.openRun.startedAt;
    if (!isStep) return;
    if (!event.incomplete) run.stepCount++;
    this.openRun.quota ??= event.quota;
  }

  private closeRun({ id, quota = [] }: SessionEvent<'turn_end'>, endedAt: number | undefined): void {
    const run = this.turn?.runs.at(-1);
    if (!run || !this.openRun) return;
    if (endedAt) run.durationMs = endedAt - this.openRun.startedAt;
    for (const { label, usedFraction } of quota) {
      const share = usedFraction - (this.openRun.quota?.find((start) => start.label === label)?.usedFraction ?? 1);
      // A negative share means that the window was reset during the run.
      if (share > 0) run.quotaShares[label] = share;
    }
    this.runs.set(id, run);
    this.openRun = undefined;
  }
}

const indexes = new WeakMap<ReadonlySessionLog, TurnIndex>();

/** Returns the usage of every turn on every branch. Only events appended since the last call are read. */
export function getTurnIndex(log: ReadonlySessionLog): Pick<TurnIndex, 'turns' | 'runs'> {
  const index = indexes.get(log) ?? new TurnIndex();
  indexes.set(log, index);
  return index.readNewEvents(log);
}

export function sumRuns(runs: RunUsage[]): RunUsage {
  const sum = createRun();
  for (const { totals, stepCount, durationMs, quotaShares } of runs) {
    sum.totals = addTotals(sum.totals, totals);
    sum.stepCount += stepCount;
    sum.durationMs += durationMs;
    for (const [label, share] of Object.entries(quotaShares))
      sum.quotaShares[label] = (sum.quotaShares[label] ?? 0) + share;
  }
  return sum;
}

function formatDuration(durationMs: number): string {
  const seconds = Math.max(1, Math.round(durationMs / 1000));
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/** `12 steps · 1m 5s · 3% of Weekly limit` */
export function formatRunActivity({ stepCount, durationMs, quotaShares }: RunUsage): string {
  const shares = Object.entries(quotaShares).map(([label, share]) => `${formatPercent(share)} of ${label}`);
  return [formatPlural(stepCount, 'step'), formatDuration(durationMs), ...shares].join(' · ');
}

/** `~$0.0412 · 12 steps · 1m 5s`. The cost is omitted for a model that is not billed by the token. */
export function formatRunUsage(run: RunUsage): string {
  const { cost, unpriced } = run.totals;
  return `${cost || unpriced ? `${cost ? '~' : ''}${formatSpend(run.totals)} · ` : ''}${formatRunActivity(run)}`;
}
