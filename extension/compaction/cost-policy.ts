// Optional compactions: folds and early trims, made only when the cost model predicts a saving.
import type { EventBody } from '../session/events';
import { countChars } from '../context/items';
import { computeTokenBudgets } from '../context/limits';
import { type CompactionCostEstimate, estimateCompactionCost, estimateRemainingSteps } from './cost-model';
import { draftFold } from './fold';
import { findTailStartIndex } from './tail';
import { draftOldTrim } from './trim';
import { selectEditedFileReads } from './working-set';
import type { RequestContext } from '../context/conversation';
import type { CompactionDraft, ContextItem } from '../context/types';

/** A running turn is not trimmed below this size, unless a price tier starts earlier. */
const MIN_EARLY_TRIM_TOKENS = 150_000;
/** Estimating a trim scans every item, so a context with more items than this is evaluated only every few steps. */
const MAX_ITEMS_EVALUATED_PER_STEP = 500;

type CompactionMetrics = Pick<EventBody<'trim'>, 'trigger' | 'tokensBefore' | 'tokensAfter'>;

/** Returns why the next request will miss the cached tail, or undefined if it will read it. */
function findCacheMissCause(
  requestContext: RequestContext,
  now: number,
): 'expired' | 'new_prefix' | 'edited' | undefined {
  const { conversation, model } = requestContext;
  const { cache, prefix } = conversation;
  if (!conversation.matchesPrefix(requestContext)) return 'new_prefix';
  if (cache.isLastRequestCached(model, now)) return undefined;
  if ((prefix?.id ?? -1) > (cache.lastStep?.id ?? -1)) return 'new_prefix';
  return now < cache.getExpiryTime(model) ? 'edited' : 'expired';
}

/** Counts the thinking in the replies that remain as `items`, which the compaction removes from them. */
function countDiscardedThinkingChars(previousItems: ContextItem[], items: ContextItem[]): number {
  const countThinkingChars = (replies: ContextItem[]): number =>
    replies
      .flatMap(({ message }) => (message.role === 'assistant' ? message.blocks : []))
      .reduce((sum, block) => sum + (block.type === 'thinking' ? block.text.length : 0), 0);
  const remainingEvents = new Set(items.map(({ event }) => event));
  return (
    countThinkingChars(previousItems.filter(({ event }) => remainingEvents.has(event))) - countThinkingChars(items)
  );
}

export function estimateSavings(
  requestContext: RequestContext,
  draft: CompactionDraft,
  now: number,
): CompactionCostEstimate & { figures: CompactionMetrics } {
  const { conversation, model } = requestContext;
  const { items, tokens } = conversation.previewCompaction(draft);
  const firstChangedIndex = items.findIndex((item, index) => item.message !== conversation.items[index]?.message);
  // The cache stores prefixes only at breakpoints, and the last one before the tail follows the compacted items.
  const cachedItems = items
    .slice(0, firstChangedIndex)
    .filter((item, index) => item.isCompacted && conversation.items[index]?.isCompacted);
  const longCachedItems = model.cache?.longSeconds
    ? items.slice(cachedItems.length).filter((item) => item.isCompacted)
    : [];
  const cacheMissCause = findCacheMissCause(requestContext, now);
  const rewrite = {
    tokensBefore: conversation.tokens,
    tokensAfter: tokens,
    cachedTokens: conversation.fixedTokens + conversation.charsToTokens(countChars(cachedItems)),
    longCacheTokens: conversation.charsToTokens(countChars(longCachedItems)),
    earlierRequestTokens: conversation.cache.requestTokenCounts,
    stepsAhead: draft.type === 'fold' ? conversation.stepsPerTurn : 1,
    remainingSteps: estimateRemainingSteps(conversation.steps, conversation.stepsPerTurn),
    discardedThinkingTokens: conversation.charsToTokens(countDiscardedThinkingChars(conversation.items, items)),
    cacheIsWarm: !cacheMissCause,
  };
  const figures: CompactionMetrics = {
    trigger: cacheMissCause ?? 'price',
    tokensBefore: rewrite.tokensBefore,
    tokensAfter: tokens,
  };
  return { ...estimateCompactionCost(rewrite, model.prices), figures };
}

function isEarlyCompactionAllowed({ conversation: { log }, model, settings }: RequestContext): boolean {
  if (!settings.autoCompact || !settings.foldEarly || !model.prices) return false;
  if (log.getEventsByType('undo').some((undo) => undo.rejected)) return false;
  // Content that an undo restored is retained for the next turn; otherwise it would be folded again immediately.
  const lastUndoId = log.getEventsByType('undo').at(-1)?.id ?? -1;
  return lastUndoId < 0 || lastUndoId < (log.getEventsByType('turn_end').at(-1)?.id ?? -1);
}

/** Returns the fold to apply before a turn's first request, if it lowers the cost. */
export function planCostSavingFold(requestContext: RequestContext, now: number): EventBody<'fold'> | undefined {
  if (!isEarlyCompactionAllowed(requestContext)) return undefined;
  const draft = draftFold(requestContext);
  if (!draft) return undefined;
  const { isWorthwhile, figures, rewriteCost, savedPerStep } = estimateSavings(requestContext, draft, now);
  return isWorthwhile ? { ...draft, ...figures, rewriteCost, savedPerStep } : undefined;
}

/** Returns the trim to apply inside a long turn, if it lowers the cost. */
export function planCostSavingTrim(requestContext: RequestContext, now: number): EventBody<'trim'> | undefined {
  const { conversation, model } = requestContext;
  if (
    conversation.tokens < Math.min(MIN_EARLY_TRIM_TOKENS, model.prices?.tier?.above ?? Infinity) ||
    !isEarlyCompactionAllowed(requestContext)
  )
    return undefined;
  const stepInterval = Math.ceil(conversation.items.length / MAX_ITEMS_EVALUATED_PER_STEP);
  if (conversation.cache.isLastRequestCached(model, now) && conversation.cache.requestTokenCounts.length % stepInterval)
    return undefined;
  const { tail, maxTail } = computeTokenBudgets(requestContext);
  const start = findTailStartIndex(conversation, { tail: 2 * tail, maxTail: 2 * maxTail });
  const draft = draftOldTrim(
    requestContext,
    start,
    selectEditedFileReads(conversation, start, conversation.estimate.tokensToChars(tail)),
  );
  if (!draft) return undefined;
  const { isWorthwhile, figures } = estimateSavings(requestContext, draft, now);
  return isWorthwhile ? { ...draft, ...figures } : undefined;
}
