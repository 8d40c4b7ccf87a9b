import { estimateBaselineCompaction } from '../compaction/baseline-compaction';
import { countMessageChars } from '../context/items';
import type { ModelRequest } from '../providers/types';
import type { Usage } from '../session/content';
import type { EventBody, SessionEvent } from '../session/events';
import { readValidSettings } from '../settings/setting-error';
import { computeBaseline } from '../usage/baseline';
import { priceRequest } from '../usage/price';
import { exportUsage } from '../usage/telemetry';
import { estimateMinimumInput } from './budgets';
import { resolveContextLimits, type AgentContext } from './agent-context';

type UsageDetails = Pick<EventBody<'usage'>, 'purpose' | 'usage' | 'startedAt' | 'responseId' | 'incomplete'>;

function countRequestChars({ system, tools, messages }: ModelRequest): number {
  return messages.reduce(
    (sum, message) => sum + countMessageChars(message),
    system.length + JSON.stringify(tools).length,
  );
}

/** A step sends the whole conversation, whose size is already known. Other requests are measured. */
function getSentChars({ conversation }: AgentContext, request: ModelRequest, purpose: UsageDetails['purpose']): number {
  return purpose === 'step' ? conversation.chars : countRequestChars(request);
}

/** Throws a `TurnAbortedError` if a budget is used up or `request` is certain to exceed one. */
export function checkRequestBudget(
  agentContext: AgentContext,
  request: ModelRequest,
  purpose: UsageDetails['purpose'],
): void {
  agentContext.checkBudget(
    estimateMinimumInput(agentContext.conversation, request.model, getSentChars(agentContext, request, purpose)),
  );
}

/** Estimates usage that the server did not report, for example when a stream is aborted before its last chunk. */
export function estimateUsage(
  { conversation }: AgentContext,
  request: ModelRequest,
  outputChars: number,
  startedAt: number,
): Usage {
  const tokens = conversation.charsToTokens(countRequestChars(request));
  const isCached =
    request.model.cache &&
    request.cacheBreakpoints.length &&
    conversation.cache.isLastRequestCached(request.model, startedAt);
  const cacheRead = isCached ? Math.min(tokens, conversation.cache.requestTokenCounts.at(-1) ?? 0) : 0;
  return {
    input: tokens - cacheRead,
    cacheRead,
    cacheWrite: 0,
    cacheWriteLong: 0,
    output: conversation.charsToTokens(outputChars),
    cacheReported: false,
  };
}

/** Appends a `usage` event for `request`. A sub-agent's is also appended to the parent's log, which the ledger sums. */
export function recordUsage(
  agentContext: AgentContext,
  request: ModelRequest,
  details: UsageDetails,
): SessionEvent<'usage'> {
  const quota = agentContext.quota.getWindows(request.model);
  const body: EventBody<'usage'> = {
    type: 'usage',
    model: request.model.ref,
    ...details,
    ...priceRequest(details.usage, request.model),
    ...(quota.length && { quota }),
    sentChars: getSentChars(agentContext, request, details.purpose),
  };
  const { parent, log, services, conversation } = agentContext;
  const { model } = request;
  const { settings } = readValidSettings(services.host.settings);
  const limits = resolveContextLimits(log, model, settings);
  const baseline = computeBaseline(log, body, log.branch.at(-1)?.id ?? -1, {
    model,
    fixedTokens: conversation.fixedTokens,
    thresholdTokens: limits.threshold,
    estimateCompaction: (uncompacted) =>
      estimateBaselineCompaction({ conversation, model, limits, settings }, uncompacted),
  });
  if (baseline) body.baseline = baseline;
  const event = log.append(body);
  const ledgerEvent = parent ? parent.agentContext.log.append({ ...body, agent: parent.agent }) : event;
  exportUsage(ledgerEvent, parent?.agentContext.log ?? log, settings);
  return event;
}
