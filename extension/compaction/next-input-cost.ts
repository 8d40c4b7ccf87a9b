import { selectRates } from '../usage/price';
import { countChars } from '../context/items';
import { findLongCacheTokens, findRestoredCacheTokens } from './cached-prefix';
import { planCostSavingFold } from './cost-policy';
import type { RequestContext } from '../context/conversation';
import { estimateSummary } from './summary-estimate';
import { planSummary, shouldDeferSummary } from './summary-plan';
import { planThresholdTrim } from './threshold-trim';

type Draft = Parameters<RequestContext['conversation']['previewCompaction']>[0];

/** Returns the compaction that would precede the next request, with the input price of its model call, if any. */
function planNextCompaction(
  requestContext: RequestContext,
  now: number,
  startsTurn: boolean,
): { draft: Draft; inputCost: number } | undefined {
  const { conversation, limits, settings } = requestContext;
  const fold = startsTurn ? planCostSavingFold(requestContext, now) : undefined;
  if (!settings.autoCompact || (fold?.tokensAfter ?? conversation.tokens) < limits.threshold)
    return fold && { draft: fold, inputCost: 0 };
  const { trim, isSufficient } = planThresholdTrim(requestContext);
  if (trim && isSufficient) return { draft: trim, inputCost: 0 };
  const plan = planSummary(requestContext);
  return plan && !shouldDeferSummary(requestContext, plan) ? estimateSummary(requestContext, plan, now) : undefined;
}

/**
 * Estimates the input cost in USD of a request sent at `now`. Includes the trim or summary that would precede
 * it and, if `startsTurn` is true, the fold.
 */
export function estimateNextInputCost(
  requestContext: RequestContext,
  now: number,
  startsTurn: boolean,
): { cost: number; foldsFirst: boolean } | undefined {
  const { conversation, model } = requestContext;
  const { cache, items } = conversation;
  if (!model.prices || model.subscription) return undefined;

  // A different model or effort starts a new prefix, which misses the cache.
  const keepsPrefix = conversation.matchesPrefix(requestContext);
  const compaction = planNextCompaction(requestContext, now, startsTurn);
  const compacted = compaction && conversation.previewCompaction(compaction.draft);
  const tokens = compacted?.tokens ?? conversation.tokens;
  const countCompactedTokens = (contextItems: typeof items): number =>
    conversation.fixedTokens + conversation.charsToTokens(countChars(contextItems.filter((item) => item.isCompacted)));
  const longCacheTokens = model.cache?.longSeconds
    ? Math.min(tokens, countCompactedTokens(compacted?.items ?? items))
    : 0;

  let cacheReadTokens = 0;
  if (model.cache && keepsPrefix) {
    if (!compaction && cache.isLastRequestCached(model, now)) cacheReadTokens = cache.requestTokenCounts.at(-1) ?? 0;
    else if (now < cache.getExpiryTime(model, 'long'))
      cacheReadTokens =
        cache.requestTokenCounts.length && compaction?.draft.type !== 'summary'
          ? countCompactedTokens(items)
          : conversation.fixedTokens;
  }
  cacheReadTokens ||= findLongCacheTokens(requestContext, compacted?.items ?? items, now);
  if (!compaction && !cache.isLastRequestCached(model, now))
    cacheReadTokens = Math.max(cacheReadTokens, findRestoredCacheTokens(requestContext, now));
  cacheReadTokens = cacheReadTokens < (model.cache?.minTokens ?? 0) ? 0 : Math.min(cacheReadTokens, tokens);
  const longCacheWriteTokens = Math.max(0, longCacheTokens - cacheReadTokens);
  const rates = selectRates(model.prices, tokens);
  const cost =
    cacheReadTokens * rates.cacheRead +
    longCacheWriteTokens * rates.cacheWriteLong +
    (tokens - cacheReadTokens - longCacheWriteTokens) * (model.cache ? rates.cacheWrite : rates.input);
  return { cost: cost / 1e6 + (compaction?.inputCost ?? 0), foldsFirst: compaction?.draft.type === 'fold' };
}
