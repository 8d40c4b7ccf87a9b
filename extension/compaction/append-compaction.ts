// The only writer of compaction events, so that each one reaches the diagnostic log with its figures.
import { logger } from '../base/logger';
import type { Conversation } from '../context/conversation';
import type { CompactionDraft } from '../context/types';
import type { CompactionEvent, EventBody, SessionEvent } from '../session/events';

/** Appends a compaction whose figures are already computed. */
export function appendCompaction({ log }: Conversation, body: EventBody<'trim' | 'fold' | 'summary'>): CompactionEvent {
  const event = log.append(body as EventBody) as CompactionEvent;
  logger.info('Compaction applied', {
    session: log.id,
    type: body.type,
    trigger: body.trigger,
    tokensBefore: body.tokensBefore,
    tokensAfter: body.tokensAfter,
    ...(body.type === 'trim' && { itemCount: Object.keys(body.texts).length }),
    ...(body.type === 'fold' && { steps: body.steps, rewriteCost: body.rewriteCost, savedPerStep: body.savedPerStep }),
    ...(body.type === 'summary' && { shortenedMessageCount: body.displacedMessages }),
  });
  return event;
}

/** Computes the token counts before and after `draft`, and appends it. */
export function appendDraft<Type extends 'trim' | 'summary'>(
  { conversation }: { conversation: Conversation },
  draft: CompactionDraft<EventBody<'trim' | 'summary'>> & { type: Type },
  trigger: CompactionEvent['trigger'],
): SessionEvent<Type> {
  const tokensAfter = conversation.previewCompaction(draft).tokens;
  // If the server under-reports usage, the estimate replaces its count so that `tokensBefore` exceeds `tokensAfter`.
  const tokensBefore =
    conversation.tokens > tokensAfter ? conversation.tokens : conversation.charsToTokens(conversation.chars);
  const body = { ...draft, trigger, tokensBefore, tokensAfter } as EventBody<'trim' | 'summary'>;
  return appendCompaction(conversation, body) as SessionEvent as SessionEvent<Type>;
}
