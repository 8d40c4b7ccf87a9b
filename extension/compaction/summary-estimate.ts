// Estimates a summary's size and price without calling the model.
import type { RequestContext } from '../context/conversation';
import { countChars } from '../context/items';
import { selectRates } from '../usage/price';
import { canUseCachedRequest, getMaxChunkChars } from './summarise';
import { buildSummaryMessage } from './summary-message';
import type { SummaryPlan } from './summary-plan';
import { buildTranscript, DETAIL_LEVELS } from './summary-request';

/** The length of a summary of a long session. A summary of a short history is assumed to be a quarter of it. */
export const TYPICAL_SUMMARY_TOKENS = 3000;
const SUMMARY_RATIO = 0.25;

export interface SummaryEstimate {
  /** The summary with placeholder text of the expected length. */
  draft: ReturnType<typeof buildSummaryMessage>;
  /** The price of the summary request in USD; 0 if the model has no price. */
  inputCost: number;
  outputCost: number;
}

function estimateTranscriptTokens(requestContext: RequestContext, plan: SummaryPlan): number {
  const { conversation } = requestContext;
  const maxChars = getMaxChunkChars(requestContext, { maxOutputTokens: plan.budgets.summaryOutput });
  let transcriptChars = 0;
  // Only the most detailed transcript is abandoned if it needs several requests.
  for (const detail of DETAIL_LEVELS.slice(0, 2)) {
    transcriptChars = buildTranscript(plan.evictedItems, detail, conversation.log).join('\n').length;
    if (transcriptChars <= maxChars) break;
  }
  return conversation.charsToTokens(transcriptChars);
}

export function estimateSummary(requestContext: RequestContext, plan: SummaryPlan, now: number): SummaryEstimate {
  const { conversation, model } = requestContext;
  const evictedTokens = conversation.charsToTokens(countChars(plan.evictedItems));
  const outputTokens = Math.min(TYPICAL_SUMMARY_TOKENS, plan.budgets.summaryOutput, evictedTokens * SUMMARY_RATIO);
  const placeholderText = ' '.repeat(conversation.estimate.tokensToChars(Math.round(outputTokens)));
  const draft = buildSummaryMessage(conversation, plan.through, placeholderText, plan.budgets);
  if (!model.prices) return { draft, inputCost: 0, outputCost: 0 };
  const isCached =
    conversation.matchesPrefix(requestContext) && canUseCachedRequest(requestContext, plan.budgets.summaryOutput, now);
  const inputTokens = isCached ? conversation.tokens : estimateTranscriptTokens(requestContext, plan);
  const rates = selectRates(model.prices, inputTokens);
  const inputCost = (inputTokens * (isCached ? rates.cacheRead : rates.input)) / 1e6;
  return { draft, inputCost, outputCost: (outputTokens * rates.output) / 1e6 };
}
