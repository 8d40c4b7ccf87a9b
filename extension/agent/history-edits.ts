// The user's edits to a session's history. Each appends one event.
import type { Conversation, RequestContext } from '../context/conversation';
import { draftTrim } from '../compaction/trim';
import { UserError } from '../base/errors';
import { appendCompaction, appendDraft } from '../compaction/append-compaction';
import { planManualFold } from '../compaction/manual-compaction';
import type { SessionEvent } from '../session/events';
import type { AgentContext } from './agent-context';

/** Characters kept of a manually trimmed item: enough to identify it. */
const MANUAL_TRIM_KEEP_CHARS = 200;

function assertCompactionActive({ compactions }: Conversation, eventId: number): void {
  if (!compactions.some(({ id }) => id === eventId))
    throw new UserError('compaction_not_found', 'That is not an active compaction on this branch. /tree lists them.');
}

export function undoCompaction({ conversation, log }: AgentContext, eventId: number): void {
  assertCompactionActive(conversation, eventId);
  log.append({ type: 'undo', target: eventId });
}

export function editSummary({ conversation, log }: AgentContext, eventId: number, text: string): void {
  if (!conversation.items.some(({ kind, event }) => kind === 'summary' && event.id === eventId)) {
    throw new UserError(
      'summary_not_found',
      'That is not the summary in use. Only the latest one on this branch can be edited; /tree lists it.',
    );
  }
  if (!text.trim())
    throw new UserError('empty_summary', 'A summary cannot be empty. To go back to the full history, undo it.');
  log.append({ type: 'summary_edit', target: eventId, text });
}

export function trimItem(agentContext: AgentContext, eventId: number): void {
  const items = agentContext.conversation.items.filter(({ event, trimmed }) => event.id === eventId && !trimmed);
  const trim = draftTrim(items, MANUAL_TRIM_KEEP_CHARS);
  if (!trim)
    throw new UserError(
      'item_not_found',
      'That is not a large result or attachment in the context. /context lists them.',
    );
  appendDraft(agentContext, trim, 'manual');
}

export function foldTurns(requestContext: RequestContext, turnId?: number): SessionEvent<'fold'> | undefined {
  const fold = planManualFold(requestContext, turnId);
  return fold && (appendCompaction(requestContext.conversation, fold) as SessionEvent<'fold'>);
}

export function setHead({ log }: AgentContext, eventId: number): void {
  if (!log.get(eventId)) throw new UserError('event_not_found', 'This session has no such point. /tree lists them.');
  log.append({ type: 'branch' }, eventId);
}

export function addPin({ conversation, log }: AgentContext, text: string, source: number | undefined): void {
  if (!text.trim()) throw new UserError('empty_pin', 'There is nothing to pin: the text is empty.');
  if (conversation.pins.some((existingPin) => existingPin.text === text)) return;
  // A `source` that is trimmed or on another branch is not fully in the context, so its text is pinned as a note.
  const isTrimmed = conversation.items.some(({ event, trimmed }) => event.id === source && trimmed);
  const isInContext = !isTrimmed && log.branch.some(({ id }) => id === source);
  log.append({ type: 'pin', text, source: isInContext ? source : undefined });
}

export function removePin({ conversation, log }: AgentContext, eventId: number): void {
  if (!conversation.pins.some(({ id }) => id === eventId))
    throw new UserError('pin_not_found', 'There is no such pin. /pin lists them.');
  log.append({ type: 'unpin', target: eventId });
}
