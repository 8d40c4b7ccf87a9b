import type { ModelInfo } from '../providers/types';
import type { SessionEvent } from '../session/events';
import { countPromptTokens } from './price';

/** Cache lifetime assumed when `model.cache` is unknown. */
const DEFAULT_LIFETIME_SECONDS = 300;

/** Whether `readTokens` is at least half of `cachedTokens`, the threshold for a cache hit. */
export function isCacheHit(readTokens: number, cachedTokens: number): boolean {
  return readTokens * 2 >= cachedTokens;
}

/** The provider's cache state for one branch, derived only from reported usage. */
export class CacheHistory {
  /** The id of the latest step's `usage` event. */
  lastStepId: number | undefined;
  stepsThisTurn = 0;
  /** True if a fold, trim or summary follows the latest step. */
  isCompacted = false;
  /** `expected` of the latest cache notice, until cache reads recover. */
  missedTokens: number | undefined;
  private cache: { model: string; tokens: number; longTokens: number; renewedAt: number } | undefined;

  addEvent(event: SessionEvent): void {
    switch (event.type) {
      case 'user':
        if (!event.steering) this.stepsThisTurn = 0;
        break;
      case 'turn_end':
        this.stepsThisTurn = 0;
        break;
      case 'fold':
      case 'trim':
      case 'summary':
        this.isCompacted = true;
        break;
      case 'cache_notice':
        if (!event.agent) this.missedTokens = event.expected;
        break;
      case 'usage':
        if (!event.agent) this.addRequest(event);
        return;
      default:
        return;
    }
  }

  /**
   * Tokens that a request at `startedAt` should read from the cache. Within a turn, expiry is ignored, so it raises a
   * notice.
   */
  getExpectedTokens(startedAt: number, model: ModelInfo): number {
    if (this.cache?.model !== model.ref) return 0;
    const idleSeconds = (startedAt - this.cache.renewedAt) / 1000;
    if (this.stepsThisTurn > 0 || idleSeconds < (model.cache?.seconds ?? DEFAULT_LIFETIME_SECONDS))
      return this.cache.tokens;
    return idleSeconds < (model.cache?.longSeconds ?? 0) ? this.cache.longTokens : 0;
  }

  private addRequest({ id, purpose, model, usage, startedAt }: SessionEvent<'usage'>): void {
    // A request that failed before the provider counted it did not change the cache.
    if (!usage.cacheReported || !countPromptTokens(usage)) return;
    const earlier = this.cache?.model === model ? this.cache : undefined;
    if (purpose === 'summary') {
      // A summary request sent as a shortened transcript shares no prefix with the conversation, so it does not renew
      // the cache.
      if (earlier && isCacheHit(usage.cacheRead, earlier.tokens)) earlier.renewedAt = startedAt;
      return;
    }

    const tokens = Math.min(usage.cacheRead + usage.cacheWrite + usage.cacheWriteLong, countPromptTokens(usage));
    // A long-lived write includes all earlier tokens of the prompt.
    const longTokens = usage.cacheWriteLong
      ? Math.min(usage.cacheRead + usage.cacheWriteLong, tokens)
      : Math.min(earlier?.longTokens ?? 0, usage.cacheRead);
    this.cache = { model, tokens, longTokens, renewedAt: startedAt };
    if (purpose === 'warm') return;

    this.lastStepId = id;
    this.stepsThisTurn++;
    this.isCompacted = false;
    if (this.missedTokens && isCacheHit(usage.cacheRead, Math.min(this.missedTokens, countPromptTokens(usage))))
      this.missedTokens = undefined;
  }
}
