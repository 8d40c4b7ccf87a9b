import type { Conversation } from '../context/conversation';
import type { TokenBudgets } from '../context/limits';

const MIN_TAIL_STEPS = 10;

/**
 * Returns the index of the first item not yet sent to the model. The last reply counts as unsent while its results are.
 */
export function findFirstUnsentIndex({ items }: Conversation): number {
  const lastReply = items.findLastIndex(({ kind }) => kind === 'reply');
  return items[lastReply + 1]?.kind === 'result' ? lastReply : lastReply + 1;
}

/**
 * Returns the index of the first item of the tail, which consists of whole steps and the messages that precede them. If
 * `mustFit` is true, a step that would exceed `maxTail` is excluded unless it is unsent.
 */
export function findTailStartIndex(
  conversation: Conversation,
  { tail, maxTail }: Pick<TokenBudgets, 'tail' | 'maxTail'>,
  mustFit = false,
): number {
  const { items } = conversation;
  const firstUnsentIndex = findFirstUnsentIndex(conversation);
  const firstStepIndex = items.findLastIndex(({ kind, isCompacted }) => isCompacted || kind === 'working-set') + 1;
  let start = items.length;
  let steps = 0;
  let tokens = 0;
  let stepChars = 0;
  for (let index = items.length - 1; index >= firstStepIndex; index--) {
    stepChars += items[index]?.chars ?? 0;
    const previousItem = items[index - 1];
    const startsStep =
      items[index]?.kind !== 'result' &&
      (index === firstStepIndex || previousItem?.kind === 'reply' || previousItem?.kind === 'result');
    if (!startsStep) continue;

    const hasReply = items.slice(index, start).some(({ kind }) => kind === 'reply');
    const tokensWithStep = tokens + (hasReply ? conversation.charsToTokens(stepChars) : 0);
    const fits = tokensWithStep <= maxTail;
    const shouldInclude = tokens < tail ? fits || !mustFit : fits && steps < MIN_TAIL_STEPS;
    if (!shouldInclude && start <= firstUnsentIndex) break;
    [start, tokens, stepChars] = [index, tokensWithStep, 0];
    if (hasReply) steps++;
  }
  return start;
}

/** Returns the id of the last event covered by a compaction of the items before index `start`. */
export function getLastCompactedEventId({ items }: Conversation, start: number): number {
  return items
    .slice(0, start)
    .reduce((last, { event }) => Math.max(last, 'through' in event ? event.through : event.id), 0);
}
