import { addToGroup, addTotals, ZERO_TOTALS, subtractTotals, type Totals } from '../protocol/totals';
import { countInputTokens } from '../session/content';
import type { SessionEvent } from '../session/events';
import type { SessionLog } from '../session/log';
import { addMissingBaselines } from './missing-baselines';

export type { Totals };

export function toUsageTotals({ usage, cost, costUncached, baseline, incomplete }: SessionEvent<'usage'>): Totals {
  const input = countInputTokens(usage);
  return {
    requests: 1,
    input,
    cacheRead: usage.cacheRead,
    cacheWrite: usage.cacheWrite + usage.cacheWriteLong,
    cacheWriteLong: usage.cacheWriteLong,
    cacheMeasured: usage.cacheReported || usage.cacheRead ? input : 0,
    output: usage.output,
    webSearches: usage.webSearches ?? 0,
    cost: cost ?? 0,
    saved: cost === null || costUncached === null ? 0 : costUncached - cost,
    savedVersusBaseline: baseline && cost !== null ? baseline.cost - cost : 0,
    unpriced: cost === null ? 1 : 0,
    incomplete: incomplete ? 1 : 0,
  };
}

/**
 * A session's usage totals: each request on any branch, counted once. The log holds copies of its sub-agents' `usage`
 * events.
 */
export class Ledger {
  /** The cumulative total after each billed request. */
  private readonly cumulativeTotals: { billed: SessionEvent<'usage'>; total: Totals }[] = [];
  private turnCount = 0;
  private readEventCount = 0;

  constructor(private readonly log: SessionLog) {
    addMissingBaselines(log);
  }

  get total(): Totals {
    this.readNewEvents();
    return this.cumulativeTotals.at(-1)?.total ?? ZERO_TOTALS;
  }

  get turns(): number {
    this.readNewEvents();
    return this.turnCount;
  }

  /** The totals of requests billed after event `eventId`. */
  getTotalsSince(eventId: number): Totals {
    const { total } = this;
    let low = 0;
    let high = this.cumulativeTotals.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.cumulativeTotals[middle]?.billed.id ?? Infinity) <= eventId) low = middle + 1;
      else high = middle;
    }
    return subtractTotals(total, this.cumulativeTotals[low - 1]?.total ?? ZERO_TOTALS);
  }

  /** Totals grouped by `getKey`, in order of first use. Requests with an `undefined` key are omitted. */
  groupBy(getKey: (billed: SessionEvent<'usage'>) => string | undefined): Map<string, Totals> {
    this.readNewEvents();
    const groups = new Map<string, Totals>();
    for (const { billed } of this.cumulativeTotals) {
      const key = getKey(billed);
      if (key !== undefined) addToGroup(groups, key, toUsageTotals(billed));
    }
    return groups;
  }

  // Events are read on demand, not by subscription, so the total is current inside other log listeners.
  private readNewEvents(): void {
    for (const event of this.log.events.slice(this.readEventCount)) {
      if (event.type === 'user' && !event.steering) this.turnCount++;
      if (event.type === 'usage') {
        const total = addTotals(this.cumulativeTotals.at(-1)?.total ?? ZERO_TOTALS, toUsageTotals(event));
        this.cumulativeTotals.push({ billed: event, total });
      }
    }
    this.readEventCount = this.log.events.length;
  }
}
