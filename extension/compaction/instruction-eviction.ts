// Replaces nested instruction files and skills with their paths when the window cannot hold them.
import { dirname, sep } from 'node:path';
import type { RequestContext } from '../context/conversation';
import { countChars, getInstructionPath } from '../context/items';
import type { ContextItem, CompactionDraft } from '../context/types';
import type { EventBody } from '../session/events';
import { findFirstUnsentIndex } from './tail';

/** Eviction starts when the prefix and instructions exceed `trigger` of `limits.defaultThreshold`, and stops at `target`. */
const INSTRUCTION_RATIOS = { trigger: 0.6, target: 0.4 };

export function formatEvictionNotice(path: string): string {
  return `[The instructions in ${JSON.stringify(path)} left the context for lack of room. They still apply: read that file when you need them.]`;
}

/** Evicts the least recently used first. Instructions that are unsent, or that the last step used, are retained. */
export function draftInstructionEviction({
  conversation,
  limits,
}: RequestContext): CompactionDraft<EventBody<'trim'>> | undefined {
  const { items, estimate, log } = conversation;
  const retainedTokens =
    conversation.fixedTokens +
    conversation.charsToTokens(countChars(items.filter(({ kind }) => kind === 'instruction')));
  if (retainedTokens <= limits.defaultThreshold * INSTRUCTION_RATIOS.trigger) return undefined;

  const fileAccesses = log.branch.flatMap((event) =>
    event.type === 'tool_result' && event.file ? [{ id: event.id, path: event.file.path }] : [],
  );
  const getLastUseId = ({ event }: ContextItem, path: string): number =>
    Math.max(event.id, fileAccesses.findLast((access) => access.path.startsWith(dirname(path) + sep))?.id ?? -1);
  const lastReplyId = items.findLast(({ kind }) => kind === 'reply')?.event.id ?? -1;
  const candidates = items
    .slice(0, findFirstUnsentIndex(conversation))
    .flatMap((item) => {
      const path = getInstructionPath(item);
      return path && !item.trimmed ? [{ item, path, lastUseId: getLastUseId(item, path) }] : [];
    })
    .filter(({ lastUseId }) => lastUseId < lastReplyId)
    .sort((a, b) => a.lastUseId - b.lastUseId);

  const texts: Record<number, string> = {};
  let excessChars = estimate.tokensToChars(retainedTokens - limits.defaultThreshold * INSTRUCTION_RATIOS.target);
  for (const { item, path } of candidates) {
    const notice = formatEvictionNotice(path);
    if (excessChars <= 0 || notice.length >= item.chars) continue;
    texts[item.event.id] = notice;
    excessChars -= item.chars - notice.length;
  }
  return Object.keys(texts).length ? { type: 'trim', texts } : undefined;
}
