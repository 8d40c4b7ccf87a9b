import type { RequestContext } from '../context/conversation';
import { countChars } from '../context/items';
import type { ContextItem } from '../context/types';
import { isCompaction, type SessionEvent } from '../session/events';
import { countPromptTokens } from '../usage/price';

const hasThinking = (event: SessionEvent): boolean =>
  event.type === 'reply' && event.blocks.some(({ type }) => type === 'thinking');

/**
 * Returns the size of the latest unexpired request that the context extends again, after an undo or a switch back to an
 * earlier model, or 0 if there is none.
 */
export function findRestoredCacheTokens({ conversation, model, effort }: RequestContext, now: number): number {
  const { branch } = conversation.log;
  const oldestStartTime = now - (model.cache?.seconds ?? 0) * 1000;
  let undoneFromId = Infinity;
  let dropsThinking = conversation.prefix?.model !== model.ref || !conversation.prefix.keepsThinking;
  for (let index = branch.length - 1; index >= 0; index--) {
    const event = branch[index] as SessionEvent;
    if (event.at < oldestStartTime) return 0;
    if (event.type === 'undo') undoneFromId = Math.min(undoneFromId, event.target);
    if (event.type === 'prefix') dropsThinking = true;
    // A request sent while an undone compaction was active has a different history.
    if (event.id >= undoneFromId) continue;
    if (isCompaction(event) ? !conversation.undone.has(event.id) : event.type === 'summary_edit') return 0;
    if (event.type !== 'usage' || event.agent || event.purpose !== 'step' || event.model !== model.ref) continue;
    const earlierEvents = branch.slice(0, index);
    const prefix = earlierEvents.findLast((earlier) => earlier.type === 'prefix');
    if (event.startedAt < oldestStartTime || prefix?.effort !== effort) return 0;
    // A reloaded prefix has different text.
    const current = conversation.prefix;
    if (JSON.stringify(prefix?.sections) !== JSON.stringify(current?.sections)) return 0;
    return dropsThinking && earlierEvents.some(hasThinking) ? 0 : countPromptTokens(event.usage);
  }
  return 0;
}

/**
 * Returns the size of the prefix, and of the compacted `items` after it, that an earlier request to `model` left in the
 * long-lived cache. That entry outlasts requests to other models.
 */
export function findLongCacheTokens(
  { conversation, model, effort }: RequestContext,
  items: readonly ContextItem[],
  now: number,
): number {
  const { branch } = conversation.log;
  const step = branch.findLast(
    (event): event is SessionEvent<'usage'> =>
      event.type === 'usage' && event.purpose === 'step' && !event.agent && event.model === model.ref,
  );
  if (!step || !model.cache || now >= step.startedAt + (model.cache.longSeconds ?? model.cache.seconds) * 1000)
    return 0;
  const prefix = branch.findLast(
    (event): event is SessionEvent<'prefix'> => event.type === 'prefix' && event.id < step.id,
  );
  if (prefix?.effort !== effort || JSON.stringify(prefix?.sections) !== JSON.stringify(conversation.prefix?.sections))
    return 0;
  const lastCachedIndex = items.findLastIndex(
    ({ kind, event }) => (kind === 'record' || kind === 'summary') && event.id < step.id,
  );
  return conversation.fixedTokens + conversation.charsToTokens(countChars(items.slice(0, lastCachedIndex + 1)));
}
