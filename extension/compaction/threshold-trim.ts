import type { RequestContext } from '../context/conversation';
import { computeTokenBudgets } from '../context/limits';
import { findTailStartIndex } from './tail';
import { draftOldTrim } from './trim';

/** A trim is sufficient if it leaves at most this ratio of the threshold; otherwise another compaction would soon follow. */
export const TRIM_TARGET_RATIO = 0.6;

/** Drafts the first stage of compaction at the threshold. Unless it `isSufficient`, a summary is made instead. */
export function planThresholdTrim(requestContext: RequestContext): {
  trim: ReturnType<typeof draftOldTrim>;
  trimmedTokens: number;
  isSufficient: boolean;
} {
  const { conversation, limits } = requestContext;
  const tailStartIndex = findTailStartIndex(conversation, computeTokenBudgets(requestContext), true);
  const trim = draftOldTrim(requestContext, tailStartIndex);
  const trimmedTokens = trim
    ? conversation.previewCompaction(trim).tokens + conversation.estimate.unattributedTokens
    : Infinity;
  return { trim, trimmedTokens, isSufficient: trimmedTokens <= limits.threshold * TRIM_TARGET_RATIO };
}
