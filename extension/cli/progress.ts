import type { Agent } from '../agent/types';
import { COMPACTION_REASONS, isCostSavingCompaction } from '../compaction/reasons';
import { getReplyText } from '../context/items';
import { formatCost, formatTokens, formatPlural } from '../protocol/format';
import type { SessionEvent } from '../session/events';
import { formatCallProgress } from '../tools/describe';
import { printProgress, printToStderr } from './terminal';

export async function reportExpiredCache(agent: Agent): Promise<void> {
  const { cacheExpiresAt = Infinity } = await agent.getContextStatus({ pricesNextMessage: false });
  if (cacheExpiresAt > Date.now()) return;
  const { nextMessage } = await agent.getContextStatus();
  if (nextMessage)
    printToStderr(`The prompt cache has expired, so this message's input costs ~${formatCost(nextMessage.cost)}.`);
}

/** Prints retries and warnings to standard error, in both output formats. */
export function subscribeToWarnings(agent: Agent): void {
  const damagedLineCount = agent.log.file?.damagedLineCount;
  if (damagedLineCount)
    printToStderr(`Warning: skipped ${formatPlural(damagedLineCount, 'damaged line')} in this session's log.`);
  let lastRetryTime = 0;
  agent.subscribe((event) => {
    const { activity } = agent;
    if (event.type === 'notice') printToStderr(event.text);
    if (event.type === 'warning') printToStderr(`Warning: ${event.text}`);
    if (activity.state !== 'retrying' || activity.until === lastRetryTime) return;
    lastRetryTime = activity.until;
    const seconds = Math.max(0, Math.ceil((activity.until - Date.now()) / 1000));
    printToStderr(`Retrying in ${seconds}s (${activity.attempt} of ${activity.attempts}): ${activity.reason}`);
  });
}

/**
 * Prints a line for each finished call and compaction. It subscribes to the log, so every printed step is already
 * saved.
 */
export function subscribeToSteps({ log }: Agent): void {
  const inputs = new Map<string, string>();
  const formatProgressLine = (event: SessionEvent): string | undefined => {
    switch (event.type) {
      case 'reply': {
        for (const block of event.blocks) if (block.type === 'call') inputs.set(block.id, block.input);
        if (event.stop !== 'tools') return undefined;
        return getReplyText(event.blocks);
      }
      case 'tool_result':
        return `· ${formatCallProgress(inputs.get(event.callId) ?? '', event)}`;
      case 'trim':
      case 'fold':
      case 'summary':
        // `/fold` prints its own result.
        if (event.type === 'fold' && event.trigger === 'manual') return undefined;
        return `· ${event.type} #${event.id}: ${formatTokens(event.tokensBefore)} to ${formatTokens(event.tokensAfter)} tokens, ${COMPACTION_REASONS[event.trigger]}${isCostSavingCompaction(event) ? ' (setting: foldEarly)' : ''}`;
      case 'undo':
        return event.rejected ? `· fold #${event.target} undone: the provider rejected it` : undefined;
      default:
        return undefined;
    }
  };
  log.subscribe((event) => {
    const line = formatProgressLine(event);
    if (line) printProgress(line);
  });
}
