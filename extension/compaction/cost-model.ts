import type { Prices } from '../providers/types';
import { selectRates } from '../usage/price';

/**
 * Token counts of a compaction. `cachedTokens` is the leading part that stays cached; `longCacheTokens` is written with
 * the one-hour lifetime.
 */
export interface CompactionSizes {
  tokensBefore: number;
  tokensAfter: number;
  cachedTokens: number;
  longCacheTokens: number;
  /** The token count of each request since the history last changed. */
  earlierRequestTokens: number[];
  /** The expected number of requests before the next opportunity to compact. */
  stepsAhead: number;
  /** The expected number of requests until the session ends. */
  remainingSteps: number;
  /** Thinking that is removed from the tail, and that the model may have to generate again. */
  discardedThinkingTokens: number;
  cacheIsWarm: boolean;
}

export interface CompactionCostEstimate {
  isWorthwhile: boolean;
  /** The additional cost of the next request, in USD. */
  rewriteCost: number;
  savedPerStep: number;
}

/** Minimum number of tokens that a compaction must free to justify removing content from the context. */
const MIN_FREED_TOKENS = 2000;

/**
 * Session lengths are heavy-tailed, so the expected remainder grows with the steps so far. It is taken as this ratio of
 * them, and at least the turn that is starting.
 */
const REMAINING_STEP_RATIO = 0.5;

export function estimateRemainingSteps(stepCount: number, stepsPerTurn: number): number {
  return Math.max(stepsPerTurn, stepCount * REMAINING_STEP_RATIO);
}

/**
 * Break-even rule (ski rental), since the number of remaining steps is unknown. A compaction is due when the
 * cache-read cost of the removable tokens, over `earlierRequestTokens` and `stepsAhead` further requests, reaches the
 * cache-write cost of the tail. A record costs the same whenever it is written, so it does not affect when.
 * A due compaction `isWorthwhile` only if `remainingSteps` repay its whole cost, with discarded thinking at the output rate.
 */
export function estimateCompactionCost(rewrite: CompactionSizes, prices: Prices | undefined): CompactionCostEstimate {
  if (!prices) return { isWorthwhile: false, rewriteCost: 0, savedPerStep: 0 };
  const { tokensBefore, tokensAfter, cachedTokens, longCacheTokens, earlierRequestTokens, stepsAhead, cacheIsWarm } =
    rewrite;
  const rates = selectRates(prices, tokensAfter);
  const computeReadCost = (tokens: number): number => (tokens * selectRates(prices, tokens).cacheRead) / 1e6;
  const computeWriteCost = (tokens: number, rate: number): number =>
    cacheIsWarm ? (Math.max(0, tokens) * (rate - rates.cacheRead)) / 1e6 : 0;
  const computeCacheReadOverhead = (tokens: number): number =>
    Math.max(0, computeReadCost(tokens) - computeReadCost(tokensAfter));

  const tailCost = computeWriteCost(tokensAfter - cachedTokens - longCacheTokens, rates.cacheWrite);
  const totalCacheReadOverhead = earlierRequestTokens.reduce(
    (sum, tokens) => sum + computeCacheReadOverhead(tokens),
    stepsAhead * computeCacheReadOverhead(tokensBefore),
  );
  const freedTokens = tokensBefore - tokensAfter;
  const thinkingCost = (rewrite.discardedThinkingTokens * rates.output) / 1e6;
  const rewriteCost = tailCost + computeWriteCost(longCacheTokens, rates.cacheWriteLong);
  const avoidedWriteCost = cacheIsWarm ? 0 : (freedTokens * rates.cacheWrite) / 1e6;
  const savedPerStep = computeCacheReadOverhead(tokensBefore);
  const isDue = totalCacheReadOverhead >= tailCost;
  const paysBack = rewrite.remainingSteps * savedPerStep + avoidedWriteCost >= rewriteCost + thinkingCost;
  return { isWorthwhile: freedTokens >= MIN_FREED_TOKENS && isDue && paysBack, rewriteCost, savedPerStep };
}
