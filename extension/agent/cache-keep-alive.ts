import { logError, logger } from '../base/logger';
import { estimateNextInputCost } from '../compaction/next-input-cost';
import type { ModelRequest } from '../providers/types';
import type { SessionEvent } from '../session/events';
import { selectRates } from '../usage/price';
import { recordUsage, checkRequestBudget } from './billing';
import { type StepContext, resolveStepContext, type AgentContext } from './agent-context';

const MAX_KEEP_ALIVE_MS = 30 * 60_000;
/** Time before cache expiry at which a renewal is sent, so that it arrives in time. */
const EXPIRY_MARGIN_MS = 20_000;
const MAX_MISS_COST_RATIO = 0.5;

/**
 * `waiting`: a turn is blocked on a tool or an approval. `between`: no turn is running. `undefined`: a request is
 * imminent.
 */
export type IdleState = 'waiting' | 'between' | undefined;

/** The last step's request, with the cost in USD and the number of its renewals so far. */
interface KeepAliveState {
  request: ModelRequest;
  step: SessionEvent<'usage'>;
  renewalCost: number;
  renewalCount: number;
}

function isRenewalCostEffective(
  { step, renewalCost }: KeepAliveState,
  stepContext: StepContext,
  now: number,
  idleState: IdleState,
): boolean {
  const { conversation, model } = stepContext;
  const { cache } = conversation;
  const isCacheInUse =
    cache.lastStep === step && conversation.matchesPrefix(stepContext) && cache.isLastRequestCached(model, now);
  if (!isCacheInUse || !model.prices || now - step.startedAt > MAX_KEEP_ALIVE_MS) return false;

  const getInputCostAt = (time: number): number =>
    estimateNextInputCost(stepContext, time, idleState === 'between')?.cost ?? 0;
  const missCost = getInputCostAt(cache.getExpiryTime(model) + 1) - getInputCostAt(now);
  const tokens = cache.requestTokenCounts.at(-1) ?? 0;
  return renewalCost + (tokens * selectRates(model.prices, tokens).cacheRead) / 1e6 <= missCost * MAX_MISS_COST_RATIO;
}

/** Renews the prompt cache while the agent is idle, as long as that costs less than the cache miss it prevents. */
export class CacheKeepAlive {
  private state: KeepAliveState | undefined;
  private timer: NodeJS.Timeout | undefined;
  private pendingRenewal: Promise<void> | undefined;
  private readonly abortController = new AbortController();

  constructor(
    private readonly agentContext: AgentContext,
    private readonly idleState: () => IdleState,
  ) {}

  /** True from the first renewal until renewals stop or the agent becomes busy. */
  get isRenewing(): boolean {
    return Boolean(this.state?.renewalCount) && this.idleState() !== undefined;
  }

  trackRequest(request: ModelRequest, { provider }: StepContext): void {
    const step = this.agentContext.conversation.cache.lastStep;
    this.state = step && provider.warm && { request, step, renewalCost: 0, renewalCount: 0 };
    this.scheduleRenewal();
  }

  /** Resolves when a renewal in progress has released the session lock. */
  async close(): Promise<void> {
    this.abortController.abort();
    clearTimeout(this.timer);
    await this.pendingRenewal;
  }

  private scheduleRenewal(): void {
    clearTimeout(this.timer);
    const model = this.state?.request.model;
    if (!model?.cache || this.abortController.signal.aborted) return;
    const delay = this.agentContext.conversation.cache.getExpiryTime(model) - EXPIRY_MARGIN_MS - Date.now();
    this.timer = setTimeout(() => (this.pendingRenewal = this.renewAndReschedule()), Math.max(delay, 0)).unref();
  }

  private async renewAndReschedule(): Promise<void> {
    const { state } = this;
    // Renewal is only an optimisation: if it fails or a budget blocks it, the next request pays for a cache miss.
    const renewed = await this.renewCache().catch((error: unknown) => {
      if (!this.abortController.signal.aborted) logError('Cache renewal failed', error);
      return false;
    });
    if (this.state !== state) return;
    if (renewed) this.scheduleRenewal();
    else this.state = undefined;
    this.agentContext.emit({ type: 'changed' });
  }

  private async renewCache(): Promise<boolean> {
    const { agentContext, state } = this;
    const { host } = agentContext.services;
    const idleState = this.idleState();
    if (!state || !idleState || !host.settings.get().keepCacheWarm || (idleState === 'between' && !host.isFocused()))
      return false;
    const stepContext = await resolveStepContext(agentContext);
    // Acquiring the lock loads events that another process appended, which may make the cached request obsolete.
    const release = agentContext.log.acquireLock();
    try {
      const startedAt = Date.now();
      if (
        !stepContext.provider.warm ||
        this.idleState() !== idleState ||
        !isRenewalCostEffective(state, stepContext, startedAt, idleState)
      )
        return false;
      checkRequestBudget(agentContext, state.request, 'warm');
      const usage = await stepContext.provider.warm(state.request, this.abortController.signal);
      state.renewalCost += recordUsage(agentContext, state.request, { purpose: 'warm', usage, startedAt }).cost ?? 0;
      state.renewalCount++;
      logger.info('Cache renewed', {
        session: agentContext.log.id,
        model: stepContext.model.ref,
        durationMs: Date.now() - startedAt,
        cachedTokens: usage.cacheRead,
      });
      return true;
    } finally {
      release();
    }
  }
}
