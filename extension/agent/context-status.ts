import { computeContextLimits } from '../context/limits';
import { estimateNextInputCost } from '../compaction/next-input-cost';
import type { ContextLimits } from '../context/types';
import type { Settings } from '../settings/schema';
import { readValidSettings, SettingError } from '../settings/setting-error';
import { type StepContext, resolveStepContext, type AgentContext } from './agent-context';
import { findLimitWarnings } from './limit-warnings';
import type { Agent, ContextStatus } from './types';

/** Returns `undefined` if the next request would not use the last one's cache at any time. */
function getCacheExpiryTime(stepContext: StepContext): number | undefined {
  const { conversation, model } = stepContext;
  return model.cache && conversation.cache.lastStep?.model === model.ref && conversation.matchesPrefix(stepContext)
    ? conversation.cache.getExpiryTime(model)
    : undefined;
}

function estimateNextMessage(stepContext: StepContext): ContextStatus['nextMessage'] {
  const now = Date.now();
  const price = stepContext.conversation.cache.lastStep && estimateNextInputCost(stepContext, now, true);
  if (!price) return undefined;
  const expiryTime = getCacheExpiryTime(stepContext);
  const expired = expiryTime !== undefined && expiryTime <= now;
  return { ...price, warmUntil: expired ? undefined : expiryTime, expired };
}

function getLimitsWithoutModel(settings: Settings): ContextLimits {
  try {
    return computeContextLimits(undefined, settings, undefined, process.env.LONGWICK_CONTEXT_WINDOW);
  } catch {
    return computeContextLimits(undefined, settings);
  }
}

/**
 * Never rejects: an invalid setting or unreachable server is reported on send, and the status uses defaults until then.
 */
export async function getContextStatus(
  agentContext: AgentContext,
  agent: Pick<Agent, 'ledger' | 'getBudgets'>,
  pricesNextMessage: boolean,
): Promise<ContextStatus> {
  const { settings, error } = readValidSettings(agentContext.services.host.settings);
  let settingError = error;
  const stepContext = await resolveStepContext(agentContext, settings).catch((cause: unknown) => {
    if (cause instanceof SettingError) settingError ??= cause;
    return undefined;
  });
  const limits = stepContext?.limits ?? getLimitsWithoutModel(settings);
  const { tokens, estimate } = agentContext.conversation;
  return {
    model: stepContext?.model,
    effort: stepContext?.effort,
    settingError,
    limits,
    contextUsage: {
      tokens,
      estimated: tokens > 0 && !estimate.measured,
      limit: limits.limit,
      windowKnown: limits.windowKnown,
      cost: agent.ledger.total.cost,
    },
    warnings: findLimitWarnings(
      {
        tokens,
        limits,
        budgets: agent.getBudgets(),
        windows: stepContext ? agentContext.quota.getWindows(stepContext.model) : [],
      },
      settings,
    ),
    cacheExpiresAt: stepContext && getCacheExpiryTime(stepContext),
    nextMessage: stepContext && pricesNextMessage ? estimateNextMessage(stepContext) : undefined,
  };
}
