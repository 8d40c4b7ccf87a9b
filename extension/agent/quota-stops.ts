// What a turn does at a provider's limit: pause at the reserve, switch to the fallback model, or stop until the reset.
import { getErrorMessage } from '../base/errors';
import { logger } from '../base/logger';
import { estimateNextInputCost } from '../compaction/next-input-cost';
import { formatCost, formatResetTime, formatTokens } from '../protocol/format';
import type { ProviderError } from '../providers/errors';
import { type AgentContext, type StepContext, TurnAbortedError } from './agent-context';
import { describeQuotaWindow, findExhaustedWindows, getLatestResetTime } from './quota-monitor';

/** A reading lags the provider's own count, so a window with this much left may be the exhausted one. */
const EXHAUSTED_MARGIN_PERCENT = 1;

/** Throws a `TurnAbortedError` if a subscription's window is down to `quotaReservePercent`. */
export async function checkQuotaReserve(
  { quota }: AgentContext,
  stepContext: StepContext,
  signal: AbortSignal,
): Promise<void> {
  const windows = await quota.findReservedWindows(stepContext, stepContext.settings, signal);
  if (!windows.length) return;
  throw new TurnAbortedError(
    'budget',
    `The turn paused to keep ${stepContext.settings.quotaReservePercent}% in reserve (quotaReservePercent). ${windows.map(describeQuotaWindow).join(' ')}`,
    'reserve',
    { resetsAt: getLatestResetTime(windows) },
  );
}

/** Whether `error` reports a limit that retries within the turn cannot outlast. */
export function isLimitReached({ kind, details }: ProviderError): boolean {
  return kind === 'spent' || (kind === 'rate_limit' && details.resetsAt !== undefined);
}

/** Returns the error that ends the turn at a limit, with the reset time if the provider states one. */
export async function createLimitError({ quota }: AgentContext, error: ProviderError): Promise<Error> {
  const resetsAt =
    error.details.resetsAt ??
    getLatestResetTime(findExhaustedWindows((await quota.readCurrentWindows()) ?? [], EXHAUSTED_MARGIN_PERCENT));
  if (!resetsAt || resetsAt <= Date.now()) return error;
  const message = `${error.message} The limit resets at ${formatResetTime(resetsAt)}.`;
  return new TurnAbortedError('error', message, 'model', { resetsAt });
}

/** Selects `fallbackModel` for the session, and returns whether it did. */
export async function switchToFallbackModel(
  agentContext: AgentContext,
  error: ProviderError,
  stepContext: StepContext,
): Promise<boolean> {
  const { model: previous, settings, conversation } = stepContext;
  if (!settings.fallbackModel) return false;
  const resolved = await agentContext.services.providers.resolve(settings.fallbackModel).catch((cause: unknown) => {
    agentContext.emit({ type: 'warning', text: `fallbackModel cannot be used: ${getErrorMessage(cause)}` });
  });
  if (!resolved || resolved.model.ref === previous.ref) return false;

  const { model } = resolved;
  const effort = model.efforts.find((candidate) => candidate === stepContext.effort);
  const cost = estimateNextInputCost({ ...stepContext, model, effort }, Date.now(), false)?.cost;
  const cause = isLimitReached(error) ? 'has reached its limit' : 'is still overloaded';
  const price = cost === undefined ? '' : ` for ~${formatCost(cost)}`;
  const notice = `${previous.name} ${cause}, so ${model.name} takes over (fallbackModel). Its cache is cold: the next request sends ~${formatTokens(conversation.tokens)} tokens uncached${price}. /model ${previous.ref} switches back.`;
  logger.warn('Switched to the fallback model', { session: agentContext.log.id, from: previous.ref, to: model.ref });
  agentContext.log.append({ type: 'model', model: model.ref, effort, notice });
  // The transcript shows the main agent's event. A sub-agent's is out of view, and the command line shows neither.
  if (agentContext.parent || !agentContext.services.host.interactive)
    agentContext.emit({ type: 'warning', text: notice });
  return true;
}
