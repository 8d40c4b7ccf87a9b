import { getErrorMessage } from '../base/errors';
import { formatCost, formatCount, formatTokens } from '../protocol/format';
import type { ModelInfo, ModelRequest } from '../providers/types';
import type { Usage } from '../session/content';
import type { EventBody, SessionEvent } from '../session/events';
import type { SessionLog } from '../session/log';
import type { Settings } from '../settings/schema';
import { CacheHistory, isCacheHit } from './cache-history';
import { compareRequests, getFingerprintDirectory, type SentRequest, writeFingerprints } from './fingerprints';
import { priceRequest, countPromptTokens } from './price';

/** A miss on a smaller prefix costs too little for a notice. */
const MIN_PREFIX_TOKENS = 1024;
/** Number of requests in a fingerprint file. */
const RECENT_REQUEST_COUNT = 4;

/**
 * USD paid above the price of a hit. `missedTokens` are attributed in prompt order: long writes, short writes, then
 * uncached input.
 */
function computeMissCost(usage: Usage, missedTokens: number, model: ModelInfo): number | null {
  const paid = { ...usage, reportedCost: undefined };
  const hit = { ...paid, cacheRead: usage.cacheRead + missedTokens };
  let remainingTokens = missedTokens;
  for (const part of ['cacheWriteLong', 'cacheWrite', 'input'] as const) {
    const movedTokens = Math.min(remainingTokens, hit[part]);
    hit[part] -= movedTokens;
    remainingTokens -= movedTokens;
  }
  const [actual, ideal] = [priceRequest(paid, model).cost, priceRequest(hit, model).cost];
  return actual === null || ideal === null ? null : actual - ideal;
}

/** Detects a step that reads less than half of the prefix that earlier requests cached. */
export class CacheMissDetector {
  private history = new CacheHistory();
  private branch: SessionEvent[] = [];
  private readEventCount = 0;
  private recent: SentRequest[] = [];

  constructor(private readonly log: SessionLog) {}

  /** Returns a notice if `request` missed the cache. `billed` is its `usage` event, already in the log. */
  detectMiss(
    request: ModelRequest,
    billed: SessionEvent<'usage'>,
    diagnosis: string | undefined,
    settings: Pick<Settings, 'cacheNotices' | 'debug'>,
  ): EventBody<'cache_notice'> | undefined {
    const sent = { request, messageCount: request.messages.length, billed };
    this.recent = [...this.recent.slice(1 - RECENT_REQUEST_COUNT), sent];
    const history = this.getHistoryBefore(billed);
    const { usage } = billed;
    if (!settings.cacheNotices || !usage.cacheReported || history.isCompacted || history.missedTokens) return undefined;

    const reused = usage.cacheRead;
    const expected = Math.min(history.getExpectedTokens(billed.startedAt, request.model), countPromptTokens(usage));
    if (expected < MIN_PREFIX_TOKENS || isCacheHit(reused, expected)) return undefined;

    const step = history.stepsThisTurn + 1;
    const extraCost = computeMissCost(usage, expected - reused, request.model);
    const previous = this.recent.find((earlier) => earlier.billed.id === history.lastStepId);
    const directory = getFingerprintDirectory(settings.debug);
    const counts = `${formatCount(reused)} of ~${formatCount(expected)}`;
    const source = step === 1 ? 'tokens cached in an earlier turn' : 'previously cached tokens';
    const lines = [
      `Prompt cache: request ${step} reused ${counts} ${source} (${billed.model}).`,
      previous && compareRequests(previous, sent, Boolean(diagnosis)),
      diagnosis && `The provider's diagnosis: ${diagnosis}`,
      extraCost && `This cost ~${formatCost(extraCost)} more than a hit.`,
      directory && this.saveFingerprints(directory, step),
    ];
    return {
      type: 'cache_notice',
      footer: `cache ${reused ? 'drop' : 'miss'} ${formatTokens(reused)}/${formatTokens(expected)}`,
      text: lines.filter(Boolean).join('\n'),
      reused,
      expected,
      extraCost,
    };
  }

  private getHistoryBefore(billed: SessionEvent): CacheHistory {
    if (this.branch !== this.log.branch) {
      this.branch = this.log.branch;
      this.history = new CacheHistory();
      this.readEventCount = 0;
    }
    for (const event of this.branch.slice(this.readEventCount)) {
      if (event.id >= billed.id) break;
      this.history.addEvent(event);
      this.readEventCount++;
    }
    return this.history;
  }

  private saveFingerprints(directory: string, step: number): string {
    try {
      return `Request fingerprints: ${writeFingerprints(directory, this.recent, step)}`;
    } catch (error) {
      return `Request fingerprints could not be saved: ${getErrorMessage(error)}`;
    }
  }
}
