// Determines what a summary would replace and whether it justifies a request, without calling the model.
import { type TokenBudgets, computeTokenBudgets } from '../context/limits';
import { buildSummaryMessage } from './summary-message';
import { getLastCompactedEventId, findTailStartIndex } from './tail';
import type { RequestContext } from '../context/conversation';
import type { ContextItem } from '../context/types';

/** If fewer characters would be freed, even a summary of a few lines would be no smaller. */
const MIN_SAVING_CHARS = 300;
/** A summary that leaves more than this ratio of the threshold would be due again within two steps. */
const MAX_RESIDUAL_RATIO = 0.8;
/** The tokens that such a summary must free: about ten steps. */
const MIN_DEFERRED_SAVING_TOKENS = 20_000;

export interface SummaryPlan {
  evictedItems: ContextItem[];
  through: number;
  budgets: TokenBudgets;
  /** The token count of the context after the summary, excluding the model's text. */
  minTokensAfter: number;
}

/** Plans a summary of the items before index `start`. Returns undefined if it would not reduce the context. */
export function planSummary(
  requestContext: RequestContext,
  start = findTailStartIndex(requestContext.conversation, computeTokenBudgets(requestContext), true),
): SummaryPlan | undefined {
  const { conversation } = requestContext;
  const evictedItems = conversation.items.slice(0, start);
  if (!evictedItems.some(({ kind }) => kind === 'reply' || kind === 'record')) return undefined;
  const budgets = computeTokenBudgets(requestContext);
  const through = getLastCompactedEventId(conversation, start);
  const minimalContext = conversation.previewCompaction(buildSummaryMessage(conversation, through, '', budgets));
  if (conversation.chars - minimalContext.chars < MIN_SAVING_CHARS) return undefined;
  return { evictedItems, through, budgets, minTokensAfter: minimalContext.tokens };
}

/** Plans a summary of every item, the tail included, whether or not that reduces the context. */
export function planFullSummary(requestContext: RequestContext): SummaryPlan {
  const { conversation } = requestContext;
  const budgets = computeTokenBudgets(requestContext);
  const through = getLastCompactedEventId(conversation, conversation.items.length);
  const minTokensAfter = conversation.previewCompaction(buildSummaryMessage(conversation, through, '', budgets)).tokens;
  return { evictedItems: [...conversation.items], through, budgets, minTokensAfter };
}

/**
 * A very low `compactAt` or a very large prefix can make the threshold unreachable. The next summary is then deferred
 * until it frees `MIN_DEFERRED_SAVING_TOKENS` or half of the capacity under the limit, so that it does not run at every
 * step.
 */
export function shouldDeferSummary({ conversation, limits }: RequestContext, { minTokensAfter }: SummaryPlan): boolean {
  const previousSummary = conversation.compactions.findLast((event) => event.type === 'summary');
  if (!previousSummary) return false;
  const remainingTokens =
    minTokensAfter + conversation.charsToTokens(conversation.getSummaryText(previousSummary).length);
  if (remainingTokens + conversation.estimate.unattributedTokens <= limits.threshold * MAX_RESIDUAL_RATIO) return false;
  const freedTokens = conversation.charsToTokens(conversation.chars) - remainingTokens;
  return freedTokens < Math.min(MIN_DEFERRED_SAVING_TOKENS, (limits.limit - remainingTokens) / 2);
}
