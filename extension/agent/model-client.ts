import { setTimeout as sleep } from 'node:timers/promises';
import { getErrorCode } from '../base/errors';
import { logger } from '../base/logger';
import { ProviderError } from '../providers/errors';
import type { ModelRequest, Provider, Reply } from '../providers/types';
import { countInputTokens, type Usage } from '../session/content';
import type { SessionEvent } from '../session/events';
import { recordUsage, checkRequestBudget, estimateUsage } from './billing';
import type { AgentContext } from './agent-context';

/** An unreachable server more often means a wrong URL than a transient fault, so it gets fewer attempts. */
const MAX_ATTEMPTS = { usual: 7, unreachable: 3, flex: 16 };
const INITIAL_RETRY_DELAY_MS = 500;
const MAX_BACKOFF_MS = 60_000;
const MAX_RETRY_DELAY_MS = 5 * 60_000;

export interface ModelCallOptions {
  agentContext: AgentContext;
  provider: Provider;
  request: ModelRequest;
  purpose: 'step' | 'summary';
  signal: AbortSignal;
}

export interface ModelResponse extends Reply {
  /** Absent if the request was cancelled before the provider started to respond. */
  usageEvent?: SessionEvent<'usage'>;
}

/** Returns `undefined` for all-zero `usage`, which some servers send in place of none. */
function discardEmptyUsage(usage: Usage | undefined): Usage | undefined {
  return usage && countInputTokens(usage) + usage.output > 0 ? usage : undefined;
}

/** A sub-agent never waits for the user, so it would not use the longer cache lifetime that it paid for. */
function withShortCache(request: ModelRequest): ModelRequest {
  return { ...request, cacheBreakpoints: request.cacheBreakpoints.map(({ index }) => ({ index, lifetime: 'short' })) };
}

function getMaxAttempts({ kind }: ProviderError, { model }: ModelRequest): number {
  if (kind === 'unreachable') return MAX_ATTEMPTS.unreachable;
  // The flex tier answers 429, at no charge, for as long as it has no capacity.
  return kind === 'rate_limit' && model.serviceTier === 'flex' ? MAX_ATTEMPTS.flex : MAX_ATTEMPTS.usual;
}

/**
 * Sends `request` once. A response that has started is billed exactly once, whether it completes, fails or is aborted.
 */
async function sendAttempt({
  agentContext,
  provider,
  request,
  purpose,
  signal,
}: ModelCallOptions): Promise<ModelResponse> {
  const startedAt = Date.now();
  let usage: Usage | undefined;
  let replyText = '';
  let streamedChars = 0;
  let reply: Reply;
  const recordPartialUsage = (): SessionEvent<'usage'> =>
    recordUsage(agentContext, request, {
      purpose,
      startedAt,
      usage: usage ?? estimateUsage(agentContext, request, streamedChars, startedAt),
      incomplete: true,
    });
  try {
    reply = await provider.stream(agentContext.parent ? withShortCache(request) : request, signal, (event) => {
      if (event.type === 'usage') usage = discardEmptyUsage(event.usage);
      else if (event.type === 'call') agentContext.emit({ type: 'calling', name: event.name });
      else if (event.type === 'warning') agentContext.emit({ type: 'warning', text: event.text });
      else {
        streamedChars += event.text.length;
        if (event.type === 'text') replyText += event.text;
        if (purpose === 'step') agentContext.emit({ type: 'delta', channel: event.type, text: event.text });
        else if (event.type === 'text') agentContext.emit({ type: 'delta', channel: 'summary', text: event.text });
      }
    });
  } catch (error) {
    const billed = usage || streamedChars ? recordPartialUsage() : undefined;
    if (signal.aborted)
      return { blocks: replyText ? [{ type: 'text', text: replyText }] : [], stop: 'cancelled', usageEvent: billed };
    agentContext.emit({ type: 'discard' });
    throw error;
  }
  usage = discardEmptyUsage(reply.usage) ?? usage;
  if (!usage || usage !== reply.usage) return { ...reply, usageEvent: recordPartialUsage() };
  return {
    ...reply,
    usageEvent: recordUsage(agentContext, request, { purpose, startedAt, usage, responseId: reply.responseId }),
  };
}

/** Sends a request, and retries a retryable `ProviderError` with exponential backoff or the server's `retryAfterMs`. */
export async function streamWithRetry(options: ModelCallOptions): Promise<ModelResponse> {
  const { agentContext, purpose, signal } = options;
  for (let attemptNumber = 1; ; attemptNumber++) {
    signal.throwIfAborted();
    checkRequestBudget(agentContext, options.request, purpose);
    // Throws if earlier events are still unsaved, so that no further cost is incurred while writes fail.
    agentContext.log.flush();
    agentContext.setActivity({ state: purpose === 'step' ? 'thinking' : 'compacting' });
    const startedAt = Date.now();
    const logFields = {
      session: agentContext.log.id,
      model: options.request.model.ref,
      purpose,
      attempt: attemptNumber,
    };
    try {
      const response = await sendAttempt(options);
      const usage = response.usageEvent?.usage;
      logger.info('Model request finished', {
        ...logFields,
        durationMs: Date.now() - startedAt,
        stop: response.stop,
        responseId: response.responseId,
        inputTokens: usage && countInputTokens(usage),
        cachedTokens: usage?.cacheRead,
        outputTokens: usage?.output,
      });
      return response;
    } catch (error) {
      logger.warn('Model request failed', {
        ...logFields,
        durationMs: Date.now() - startedAt,
        code: getErrorCode(error),
      });
      if (!(error instanceof ProviderError) || !error.retryable) throw error;
      const attempts = getMaxAttempts(error, options.request);
      const delayMs =
        error.details.retryAfterMs ??
        Math.min(INITIAL_RETRY_DELAY_MS * 2 ** (attemptNumber - 1), MAX_BACKOFF_MS) * (1 + Math.random() / 4);
      if (attemptNumber >= attempts) throw error;
      if (delayMs > MAX_RETRY_DELAY_MS)
        throw new ProviderError(
          error.kind,
          `${error.message} The provider requests a retry delay of ${Math.ceil(delayMs / 60_000)} minutes, and the limit is ${MAX_RETRY_DELAY_MS / 60_000}.`,
          { resetsAt: Date.now() + delayMs },
          { cause: error },
        );
      logger.info('Model request retry scheduled', {
        ...logFields,
        maxAttempts: attempts,
        delayMs: Math.round(delayMs),
      });
      agentContext.setActivity({
        state: 'retrying',
        reason: error.message,
        until: Date.now() + delayMs,
        attempt: attemptNumber + 1,
        attempts,
      });
      await sleep(delayMs, undefined, { signal });
    }
  }
}
