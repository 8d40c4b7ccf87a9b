// Plans `/fold`, and estimates what `/fold` and `/compact` would free and cost before either runs.
import { UserError } from '../base/errors';
import type { Conversation, RequestContext } from '../context/conversation';
import type { EventBody } from '../session/events';
import { estimateSavings } from './cost-policy';
import { draftFoldBefore } from './fold';
import { findBlockingTurnEnd } from './rejected-history';
import { estimateSummary } from './summary-estimate';
import { planSummary } from './summary-plan';

/** After a fold, a summary that frees less than this share of the context needs confirmation. */
const MIN_FREED_RATIO = 0.2;

export interface CompactionPreview {
  tokensBefore: number;
  freedTokens: number;
  /** In USD: any model call, and rewriting the cache. Absent if the model is not billed per token. */
  cost?: number;
}

/** An entry is absent if its command would free nothing. */
export interface CompactionPreviews {
  fold?: CompactionPreview;
  /** `needsConfirmation`: the summary would replace verbatim records and free little. */
  summary?: CompactionPreview & { needsConfirmation: boolean };
}

/** Returns the index after the last item of the turn that event `turnId` starts. */
function findTurnEndIndex({ items, log }: Conversation, turnId: number): number {
  const turnIds = log.branch.flatMap((event) => (event.type === 'user' && !event.steering ? event.id : []));
  if (!turnIds.includes(turnId))
    throw new UserError('event_not_found', 'That is not a turn on this branch. /tree lists them.');
  const nextTurnId = turnIds.find((id) => id > turnId) ?? Infinity;
  return items.findLastIndex(({ kind, event }) => (kind === 'reply' || kind === 'result') && event.id < nextTurnId) + 1;
}

/** Plans a fold with no tail or working set, through turn `turnId` or else the latest. Undefined if no step is unfolded. */
export function planManualFold(requestContext: RequestContext, turnId?: number): EventBody<'fold'> | undefined {
  const { conversation } = requestContext;
  const { items } = conversation;
  const draft = draftFoldBefore(
    conversation,
    turnId === undefined ? items.length : findTurnEndIndex(conversation, turnId),
  );
  if (!draft) return undefined;
  const { figures, rewriteCost, savedPerStep } = estimateSavings(requestContext, draft, Date.now());
  return { ...draft, ...figures, trigger: 'manual', rewriteCost, savedPerStep };
}

function previewSummary(requestContext: RequestContext): CompactionPreviews['summary'] {
  const { conversation, model } = requestContext;
  const plan = planSummary(requestContext);
  if (!plan) return undefined;
  const tokensBefore = conversation.tokens;
  const { draft, inputCost, outputCost } = estimateSummary(requestContext, plan, Date.now());
  const { figures, rewriteCost } = estimateSavings(requestContext, draft, Date.now());
  const freedTokens = Math.max(0, tokensBefore - figures.tokensAfter);
  return {
    tokensBefore,
    freedTokens,
    cost: model.prices && !model.subscription ? inputCost + outputCost + rewriteCost : undefined,
    needsConfirmation:
      freedTokens < tokensBefore * MIN_FREED_RATIO &&
      plan.evictedItems.some(({ kind }) => kind === 'record') &&
      !findBlockingTurnEnd(conversation),
  };
}

export function previewManualCompactions(requestContext: RequestContext): CompactionPreviews {
  const { model } = requestContext;
  const fold = planManualFold(requestContext);
  return {
    fold:
      fold && fold.tokensAfter < fold.tokensBefore
        ? {
            tokensBefore: fold.tokensBefore,
            freedTokens: fold.tokensBefore - fold.tokensAfter,
            cost: model.prices && !model.subscription ? fold.rewriteCost : undefined,
          }
        : undefined,
    summary: previewSummary(requestContext),
  };
}
