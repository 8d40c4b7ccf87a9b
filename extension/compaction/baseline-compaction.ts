// Estimates the compaction that a session without folds and early trims would make at the threshold.
import type { RequestContext } from '../context/conversation';
import { countMessageChars } from '../context/items';
import { computeTokenBudgets } from '../context/limits';
import type { SessionEvent } from '../session/events';
import { trimText } from '../spill/reduce';
import type { Baseline } from '../usage/baseline';
import { selectRates } from '../usage/price';
import { TYPICAL_SUMMARY_TOKENS } from './summary-estimate';
import { TRIM_TARGET_RATIO } from './threshold-trim';
import { getPreviewChars } from './trim';

function countEventChars(event: SessionEvent): number {
  if (event.type === 'reply') return countMessageChars({ role: 'assistant', blocks: event.blocks });
  if (event.type === 'tool_result') return countMessageChars({ ...event, role: 'tool' });
  return event.type === 'user' ? event.text.length : 0;
}

const countThinkingChars = (event: SessionEvent): number =>
  event.type === 'reply'
    ? countEventChars({ ...event, blocks: event.blocks.filter(({ type }) => type === 'thinking') })
    : 0;

/** Returns `baseline` after a trim or, if that is insufficient, after a summary, whose price is `cost`. */
export function estimateBaselineCompaction(requestContext: RequestContext, baseline: Omit<Baseline, 'cost'>): Baseline {
  const { conversation, model, limits } = requestContext;
  const { branch } = conversation.log;
  const budgets = computeTokenBudgets(requestContext);
  const countTokens = (events: SessionEvent[], countChars: (event: SessionEvent) => number): number =>
    conversation.charsToTokens(events.reduce((sum, event) => sum + countChars(event), 0));
  const manualSummary = conversation.compactions.findLast(
    (event): event is SessionEvent<'summary'> => event.type === 'summary' && event.trigger === 'manual',
  );
  const events = branch.filter(
    ({ id }) => id > Math.max(baseline.compactedThrough ?? -1, manualSummary?.through ?? -1),
  );
  let remainingChars = conversation.estimate.tokensToChars(budgets.tail);
  const tailStart = events.findLastIndex(
    (event) => (remainingChars -= countEventChars(event)) <= 0 && event.type === 'reply',
  );
  const [evicted, tail] = [events.slice(0, Math.max(0, tailStart)), events.slice(Math.max(0, tailStart))];
  const compactedThrough = evicted.at(-1)?.id ?? baseline.compactedThrough;
  const countDiscardedTokens = (replies: SessionEvent[]): number =>
    conversation.prefix?.keepsThinking ? 0 : countTokens(replies, countThinkingChars);

  const previewChars = getPreviewChars(requestContext);
  const freedTokens = countTokens(evicted, (event) =>
    event.type === 'tool_result' && event.stays !== 'summary'
      ? event.text.length - trimText(event, previewChars).length
      : 0,
  );
  const trimmedTokens = baseline.tokens - freedTokens - countDiscardedTokens(events);
  if (trimmedTokens <= limits.threshold * TRIM_TARGET_RATIO)
    return { ...baseline, tokens: trimmedTokens, compactedThrough, cost: 0 };

  const messages = branch.filter(({ type, id }) => type === 'user' && id <= (compactedThrough ?? -1));
  const summaryTokens = Math.min(TYPICAL_SUMMARY_TOKENS, budgets.summaryOutput);
  const longTokens =
    conversation.fixedTokens + summaryTokens + Math.min(budgets.messages, countTokens(messages, countEventChars));
  const rates = model.prices && selectRates(model.prices, baseline.tokens);
  return {
    tokens: longTokens + countTokens(tail, countEventChars) - countDiscardedTokens(tail),
    longTokens,
    compactedThrough,
    cost: rates ? (baseline.tokens * rates.cacheRead + summaryTokens * rates.output) / 1e6 : 0,
  };
}
