// Removes the cause of a persistent rejection from the context. Providers rarely identify the offending item, so
// `/compact` first summarises the whole history, and each further rejection withholds more of what the summary carries.
import type { Conversation, RequestContext } from '../context/conversation';
import { computeTokenBudgets } from '../context/limits';
import { isEnvironmentNote } from '../context/notes';
import type { SessionEvent } from '../session/events';
import { appendDraft } from './append-compaction';
import { buildSummaryMessage } from './summary-message';
import { getLastCompactedEventId } from './tail';
import type { CompactionHost } from './types';

/** Ends the message of a turn that a provider rejected. `/compact` detects that state by it. */
export const REJECTION_HINT = 'If the history is the cause, /compact replaces all of it with a summary.';

const WITHHELD_SUMMARY_TEXT = '(No notes: the provider rejected the earlier context. Ask the user how to continue.)';

/** In order of increasing loss. `recent` is what the provider has never accepted; `all` includes a new prompt. */
const WITHHOLDING_STAGES = [
  { scope: 'recent', retainsText: true },
  { scope: 'recent', retainsText: false },
  { scope: 'summarised', retainsText: false },
  { scope: 'all', retainsText: false },
] as const;

/** The end of the last turn, if it offered `/compact` and no request or summary has succeeded since. */
export function findBlockingTurnEnd({ log, cache, compactions }: Conversation): SessionEvent<'turn_end'> | undefined {
  const turnEnd = log.branch.findLast((event) => event.type === 'turn_end');
  const lastSuccessId = Math.max(
    cache.lastStep?.id ?? -1,
    compactions.findLast(({ type }) => type === 'summary')?.id ?? -1,
  );
  return turnEnd?.remedy === 'compact' && turnEnd.id > lastSuccessId ? turnEnd : undefined;
}

/** The summaries made for a rejection since the provider last accepted a request, oldest first. */
export function getUnverifiedSummaries({ compactions, cache }: Conversation): SessionEvent<'summary'>[] {
  return compactions
    .filter((event) => event.type === 'summary')
    .filter(({ trigger, id }) => trigger === 'rejected' && id > (cache.lastStep?.id ?? -1));
}

/** Applies the next of `WITHHOLDING_STAGES`. Returns false if none is left. */
export function withholdMoreHistory(requestContext: RequestContext, host: CompactionHost): boolean {
  const { conversation } = requestContext;
  const summaries = getUnverifiedSummaries(conversation);
  const [firstSummary] = summaries;
  const stage = WITHHOLDING_STAGES[summaries.length - 1];
  if (!firstSummary || !stage) return false;

  const withheldAfter = stage.scope === 'recent' ? (conversation.cache.lastStep?.id ?? -1) : -1;
  const through =
    stage.scope === 'all' ? getLastCompactedEventId(conversation, conversation.items.length) : firstSummary.through;
  const text = stage.retainsText ? conversation.getSummaryText(firstSummary) : WITHHELD_SUMMARY_TEXT;
  appendDraft(
    requestContext,
    buildSummaryMessage(conversation, through, text, computeTokenBudgets(requestContext), withheldAfter),
    'rejected',
  );

  // Pins and the plan return as notes once the summary no longer carries them.
  host.appendPendingNotes();
  const texts = Object.fromEntries(
    conversation.items
      .filter(({ kind, event, trimmed }) => kind === 'instruction' && !trimmed && event.id > withheldAfter)
      .filter(({ event }) => !isEnvironmentNote(event))
      .map(({ event }) => [event.id, `[Note m${event.id} is withheld: the provider rejected a request that held it.]`]),
  );
  if (Object.keys(texts).length) appendDraft(requestContext, { type: 'trim', texts }, 'rejected');
  return true;
}
