import type { CacheBreakpoint, ModelRequest } from '../providers/types';
import type { SessionEvent } from '../session/events';
import type { RequestContext } from './conversation';
import type { ContextItem } from './types';

/**
 * Compacted items get the one-hour lifetime, so that after a pause only the tail is rewritten. The tail changes too
 * often to justify that rate.
 */
export function computeCacheBreakpoints(items: readonly ContextItem[]): CacheBreakpoint[] {
  const firstUncompactedIndex = items.findIndex((item) => !item.isCompacted);
  const compactedItems = firstUncompactedIndex < 0 ? items : items.slice(0, firstUncompactedIndex);
  const lastCompactedIndex = compactedItems.length - 1;
  // A breakpoint looks back only 20 blocks for a cache entry, which a fold that retains many reports can exceed.
  const lastRecord = compactedItems.findLastIndex(({ kind }) => kind === 'record');
  const earlierEnd = compactedItems.findLastIndex(({ kind }, index) => index < lastRecord && kind !== 'instruction');
  const breakpoints = [...new Set([-1, earlierEnd, lastCompactedIndex])].map((index): CacheBreakpoint => ({
    index,
    lifetime: 'long',
  }));
  return items.length - 1 > lastCompactedIndex
    ? [...breakpoints, { index: items.length - 1, lifetime: 'short' }]
    : breakpoints;
}

/** Builds a step request. Warm-cache summaries and keep-alive requests extend it, and so share its cache. */
export function buildRequest({ conversation, model, limits }: RequestContext): ModelRequest {
  const { effort, sections, tools, webSearch, expectsToolChanges } = conversation.prefix as SessionEvent<'prefix'>;
  const { lastStep } = conversation.cache;
  return {
    model,
    effort,
    system: sections.map(({ text }) => text).join('\n\n'),
    tools,
    webSearch,
    messages: conversation.items.map(({ message }) => message),
    configUpdates: conversation.config.positionUpdates(conversation.items),
    expectsToolChanges,
    cacheBreakpoints: computeCacheBreakpoints(conversation.items),
    cacheKey: conversation.log.id,
    maxOutputTokens: limits.outputCeiling,
    previousResponseId: lastStep?.model === model.ref ? lastStep.responseId : undefined,
    dropStaleThinking: conversation.dropsStaleThinking,
  };
}
