import { logger } from '../base/logger';
import type { Conversation } from '../context/conversation';
import { formatTokens } from '../protocol/format';
import type { ModelInfo } from '../providers/types';
import type { BudgetRaise } from '../session/events';
import type { ReadonlySessionLog } from '../session/readonly-log';
import type { Settings } from '../settings/schema';
import type { Ledger } from '../usage/ledger';
import { priceRequest, countPromptTokens } from '../usage/price';

/** Code averages 2.8 characters a token and English prose 4, so dividing by this underestimates the tokens. */
const MAX_CHARS_PER_TOKEN = 5;

/** Lower bounds on the input of a request that has not been sent. `cost` is in USD, and `null` without a price. */
export interface RequestEstimate {
  model: ModelInfo;
  tokens: number;
  cost: number | null;
}

/** Assumes no output, no cache write, and a cache hit on all that may still be cached. */
export function estimateMinimumInput(
  conversation: Conversation,
  model: ModelInfo,
  requestChars: number,
): RequestEstimate {
  const { cache, estimate, fixedTokens } = conversation;
  const lastStep = cache.lastStep?.model === model.ref ? cache.lastStep : undefined;
  const lastTokens = lastStep ? countPromptTokens(lastStep.usage) : 0;
  const tokens = Math.floor(
    lastStep && estimate.measured && requestChars >= lastStep.sentChars
      ? lastTokens + (requestChars - lastStep.sentChars) / MAX_CHARS_PER_TOKEN
      : requestChars / MAX_CHARS_PER_TOKEN,
  );
  const now = Date.now();
  const maxLifetimeMs = (model.cache?.longSeconds ?? model.cache?.seconds ?? Infinity) * 1000;
  const mayBeCached = lastStep && (now - lastStep.startedAt < maxLifetimeMs || cache.isLastRequestCached(model, now));
  // Another session may have cached the system prompt and tools.
  const cacheRead = Math.min(tokens, Math.max(fixedTokens, mayBeCached ? lastTokens : 0));
  const usage = { input: tokens - cacheRead, cacheRead, cacheWrite: 0, cacheWriteLong: 0, output: 0 };
  return { model, tokens, cost: priceRequest({ ...usage, cacheReported: true }, model).cost };
}

/** A budget in force. `limit` and `used` are in USD, or in tokens for `maxTurnTokens`. */
export interface BudgetState {
  key: BudgetRaise['key'];
  /** The setting's value, which `limit` exceeds if the user raised it for this session. */
  configured: number;
  limit: number;
  used: number;
}

const BUDGET_LABELS: Record<BudgetRaise['key'], string> = {
  maxSessionCost: "the session's cost budget",
  maxTurnTokens: 'its token budget',
  maxTurnCost: 'its cost budget',
};

export function formatBudgetAmount(key: BudgetRaise['key'], amount: number): string {
  return key === 'maxTurnTokens' ? `${formatTokens(amount)} tokens` : `$${Number(amount.toPrecision(3))}`;
}

/** `turnStartId` is the last event before the turn. Between turns it is `undefined`, and turn budgets are unused. */
export function listBudgetStates(
  { log, ledger }: { log: ReadonlySessionLog; ledger: Ledger },
  turnStartId: number | undefined,
  settings: Settings,
): BudgetState[] {
  const keys = (Object.keys(BUDGET_LABELS) as BudgetRaise['key'][]).filter((key) => settings[key]);
  const turn = keys.length && turnStartId !== undefined ? ledger.getTotalsSince(turnStartId) : undefined;
  const usedByKey = {
    maxSessionCost: ledger.total.cost,
    maxTurnTokens: turn ? turn.input + turn.output : 0,
    maxTurnCost: turn?.cost ?? 0,
  };
  return keys.map((key) => {
    const configured = settings[key];
    const raise = log.getEventsByType('budget_raise').findLast((event) => event.key === key);
    return { key, configured, limit: raise?.from === configured ? raise.to : configured, used: usedByKey[key] };
  });
}

/** Proposes another `configured` amount beyond what the next request needs, rounded up to two significant digits. */
function proposeRaise({ key, configured, limit, used }: BudgetState, next: number): BudgetRaise | undefined {
  const isSessionBudget = key === 'maxSessionCost';
  if (!isSessionBudget && next < limit) return undefined;
  const amount = (isSessionBudget ? used : 0) + next + configured;
  const unit = 10 ** (Math.floor(Math.log10(amount)) - 1);
  return { key, from: configured, to: Number((Math.ceil(amount / unit) * unit).toPrecision(3)) };
}

/** Returns the first of `budgets` that is used up or that `nextRequest` would exceed, if there is one. */
export function findExceededBudget(
  budgets: BudgetState[],
  nextRequest?: RequestEstimate,
): { message: string; budgetRaise?: BudgetRaise } | undefined {
  const nextCost = nextRequest?.cost ?? 0;
  for (const budget of budgets) {
    const { key, limit, used } = budget;
    const next = key === 'maxTurnTokens' ? (nextRequest?.tokens ?? 0) : nextCost;
    if (used + next < limit) continue;
    logger.info('Budget stopped a request', { limit, used, next });
    const label = `${BUDGET_LABELS[key]} of ${key === 'maxTurnTokens' ? '' : '$'}${limit} (${key})`;
    const budgetRaise = proposeRaise(budget, next);
    if (used >= limit || !nextRequest) {
      const advice = budgetRaise ? 'Nothing more is sent until it is raised.' : 'The next turn has a new budget.';
      return { message: `The turn stopped: it reached ${label}. ${advice}`, budgetRaise };
    }
    const size = `${formatTokens(nextRequest.tokens)} input tokens${nextCost ? `, $${Number(nextCost.toPrecision(2))}` : ''}`;
    const message = `The turn stopped: its next request (at least ${size}) would exceed ${label}, so it was not sent. /context shows what fills the request, and /tree goes back to before a large message.`;
    return { message, budgetRaise };
  }
  return undefined;
}

/** Returns a warning if `settings` has a dollar budget and the request has no price to count against it. */
export function getUnpricedBudgetWarning({ model, cost }: RequestEstimate, settings: Settings): string | undefined {
  const keys = (['maxTurnCost', 'maxSessionCost'] as const).filter((key) => settings[key]);
  if (cost !== null || !keys.length) return undefined;
  return `${model.ref} has no price, so ${keys.join(' and ')} cannot limit it unless its server reports costs. Add its price to the rates setting, or set maxTurnTokens.`;
}
