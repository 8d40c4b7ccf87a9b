// Drafts a fold: where the tail starts, the record, and the working set.
import type { Conversation, RequestContext } from '../context/conversation';
import { countChars, countRetainedCallChars } from '../context/items';
import { computeTokenBudgets } from '../context/limits';
import { getPlanNoteIds } from '../context/notes';
import type { CompactionDraft } from '../context/types';
import type { EventBody } from '../session/events';
import { buildRecord } from './record';
import { findTailStartIndex, getLastCompactedEventId } from './tail';
import { selectWorkingSet } from './working-set';

export type FoldDraft = CompactionDraft<EventBody<'fold'>>;

/** The share of the tail's budget that the working set may use. */
const MAX_WORKING_SET_RATIO = 0.5;
/** The working set is filled line by line, so it may exceed its share of the budget by this ratio instead of falling short. */
const BUDGET_TOLERANCE_RATIO = 0.01;

/** Drafts a fold of the items before index `start`, with no working set. Undefined if they include no unfolded step. */
export function draftFoldBefore(conversation: Conversation, start: number): FoldDraft | undefined {
  const { items, log } = conversation;
  const evictedItems = items.slice(0, start).filter((item) => !item.isCompacted);
  const steps = evictedItems.filter(({ kind }) => kind === 'reply').length;
  if (!steps) return undefined;
  // Among the records a plan note could never be removed cheaply. An unfinished plan is appended again after the tail.
  const expiredNotes = getPlanNoteIds(conversation);
  return {
    type: 'fold',
    through: getLastCompactedEventId(conversation, start),
    record: buildRecord(evictedItems, log, !items.some(({ kind }) => kind === 'record')),
    steps,
    ...(expiredNotes.length && { expiredNotes }),
  };
}

/** Drafts a fold whose tail and working set together have at least the tail's budget. */
export function draftFold(requestContext: RequestContext): FoldDraft | undefined {
  const { conversation } = requestContext;
  const { items, estimate } = conversation;
  const { tail, maxTail } = computeTokenBudgets(requestContext);
  let workingSetTokens = tail * MAX_WORKING_SET_RATIO;
  for (;;) {
    const start = findTailStartIndex(conversation, { tail: tail - workingSetTokens, maxTail });
    if (!items.slice(0, start).some(({ kind, isCompacted }) => kind === 'reply' && !isCompacted)) return undefined;
    const tailTokens = conversation.charsToTokens(countChars(items.slice(start)));
    const budgetTokens = tail * (1 + BUDGET_TOLERANCE_RATIO) - tailTokens;
    const workingSet = selectWorkingSet(
      conversation,
      getLastCompactedEventId(conversation, start),
      estimate.tokensToChars(budgetTokens),
    );
    const usedTokens = conversation.charsToTokens(countRetainedCallChars(workingSet));
    // The tail receives the budget that the working set leaves unused, which can in turn shrink the working set.
    if (
      usedTokens < workingSetTokens &&
      findTailStartIndex(conversation, { tail: tail - usedTokens, maxTail }) < start
    ) {
      workingSetTokens = usedTokens;
      continue;
    }
    const draft = draftFoldBefore(conversation, start);
    return draft && { ...draft, ...(workingSet.length && { workingSet }) };
  }
}
