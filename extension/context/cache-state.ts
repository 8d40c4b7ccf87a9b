import type { ModelInfo } from '../providers/types';
import type { SessionEvent } from '../session/events';
import { countPromptTokens } from '../usage/price';

/** The expected state of the provider's prompt cache, derived from the usage events in the log. */
export class CacheState {
  /**
   * The token count of each step request since the history last changed. Empty until the first request after a change.
   */
  requestTokenCounts: number[] = [];
  lastStep: SessionEvent<'usage'> | undefined;
  /** When a request last read or wrote the cache. */
  private renewedAt = -Infinity;

  recordUsage(event: SessionEvent<'usage'>): void {
    // A summary requested from a transcript does not renew the cache.
    if (event.purpose === 'summary' && !event.usage.cacheRead) return;
    // A keep-alive response can arrive after that of a step that started later.
    this.renewedAt = Math.max(this.renewedAt, event.startedAt);
    if (event.purpose !== 'step') return;
    this.requestTokenCounts.push(countPromptTokens(event.usage));
    this.lastStep = event;
  }

  invalidateHistory(): void {
    this.requestTokenCounts = [];
  }

  invalidatePrefix(): void {
    this.invalidateHistory();
    this.renewedAt = -Infinity;
  }

  /** Returns the expiry time in epoch milliseconds. A cache with no known lifetime is assumed not to expire. */
  getExpiryTime({ cache }: ModelInfo, lifetime: 'short' | 'long' = 'short'): number {
    if (!cache) return this.renewedAt === -Infinity ? -Infinity : Infinity;
    return this.renewedAt + 1000 * ((lifetime === 'long' && cache.longSeconds) || cache.seconds);
  }

  isLastRequestCached(model: ModelInfo, now: number): boolean {
    return this.requestTokenCounts.length > 0 && this.lastStep?.model === model.ref && now < this.getExpiryTime(model);
  }
}
