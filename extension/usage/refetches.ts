// Identifies the results that a session fetched again only because a fold had removed them.
import type { SessionEvent } from '../session/events';
import type { ReadonlySessionLog } from '../session/readonly-log';

type ToolResult = SessionEvent<'tool_result'>;

/** Returns the JSON arguments of the call that `result` answers, if its reply is among `events`. */
function findCallInput(events: SessionEvent[], { callId }: ToolResult): string | undefined {
  for (const event of events)
    for (const block of event.type === 'reply' ? event.blocks : [])
      if (block.type === 'call' && block.id === callId) return block.input;
  return undefined;
}

function containsLines({ file: outer }: ToolResult, { file: inner }: ToolResult): boolean {
  if (!outer?.lines || !inner?.lines || outer.path !== inner.path || outer.hash !== inner.hash) return false;
  return outer.lines[0] <= inner.lines[0] && outer.lines[1] >= inner.lines[1];
}

/**
 * Returns the results among `events` that repeat all or part of an unshortened result which a fold removed. Results up to
 * event `compactedThrough` would have been removed without folds too.
 */
export function listRefetches(log: ReadonlySessionLog, events: SessionEvent[], compactedThrough = -1): ToolResult[] {
  const candidates = events.filter((event) => event.type === 'tool_result').filter(({ stays }) => stays === 'turn');
  const fold = candidates[0] && log.getEventsByType('fold').findLast(({ id }) => id < (candidates[0] as ToolResult).id);
  if (!fold) return [];
  const summarisedThrough = log.getEventsByType('summary').findLast(({ id }) => id < fold.id)?.through ?? -1;
  const foldedResults = log
    .getEventsByType('tool_result')
    .filter(({ id, reduced }) => id > Math.max(compactedThrough, summarisedThrough) && id <= fold.through && !reduced);
  return candidates.filter((result) => {
    const input = result.name === 'read_tool_result' ? findCallInput(events, result) : undefined;
    return foldedResults.some((folded) => input?.includes(`"${folded.handle}"`) || containsLines(folded, result));
  });
}
