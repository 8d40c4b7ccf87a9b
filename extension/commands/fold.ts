import { formatPlural, formatTokens } from '../protocol/format';
import { createUsageError, parseEventId } from './arguments';
import type { Command } from './types';

export const foldCommand: Command = {
  name: 'fold',
  description: 'Fold every step up to a turn, by default the latest, into a record, with no model call',
  arguments: '[ID]',
  palette: 'Fold Conversation (/fold)',
  async run(argument, agent) {
    const turnId = parseEventId(argument);
    if (argument && turnId === undefined) throw createUsageError(foldCommand, "An ID is a turn's number in /tree.");
    const event = await agent.fold(turnId);
    if (!event) return { type: 'notice', text: 'There are no steps to fold.' };
    return {
      type: 'logged',
      text: `Folded ${formatPlural(event.steps, 'step')}: ~${formatTokens(event.tokensBefore)} to ~${formatTokens(event.tokensAfter)} tokens.`,
    };
  },
};
