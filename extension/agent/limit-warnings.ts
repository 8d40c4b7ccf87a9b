import type { ContextLimits } from '../context/types';
import { formatTokens } from '../protocol/format';
import type { LimitWarning } from '../protocol/to-panel';
import type { QuotaReading } from '../session/events';
import type { Settings } from '../settings/schema';
import { type BudgetState, formatBudgetAmount } from './budgets';
import { describeQuotaWindow } from './quota-monitor';

/** The used fraction from which each limit is shown as a warning. */
const WARNING_FRACTIONS = { context: 0.9, budget: 0.8, quota: 0.8 };

function findContextWarnings(tokens: number, limits: ContextLimits, { autoCompact }: Settings): LimitWarning[] {
  if (tokens < limits.threshold * WARNING_FRACTIONS.context) return [];
  const text = autoCompact
    ? `The context is near ${formatTokens(limits.threshold)} tokens, where it is compacted.`
    : `The context is near its limit of ${formatTokens(limits.limit)} tokens, and automatic compaction is off.`;
  return [{ kind: 'context', label: `context ${Math.round((100 * tokens) / limits.limit)}%`, text }];
}

export function findLimitWarnings(
  usage: { tokens: number; limits: ContextLimits; budgets: BudgetState[]; windows: QuotaReading[] },
  settings: Settings,
): LimitWarning[] {
  const usableFraction = 1 - settings.quotaReservePercent / 100;
  return [
    ...usage.budgets
      .filter(({ used, limit }) => used >= limit * WARNING_FRACTIONS.budget)
      .map(({ key, used, limit }): LimitWarning => ({
        kind: 'budget',
        label: `budget ${Math.round((100 * used) / limit)}%`,
        text: `${formatBudgetAmount(key, used)} of ${formatBudgetAmount(key, limit)} is used (${key}).`,
      })),
    ...usage.windows
      .filter(({ usedFraction }) => usedFraction >= usableFraction * WARNING_FRACTIONS.quota)
      .map((window): LimitWarning => ({
        kind: 'quota',
        label: `quota ${Math.round(100 * window.usedFraction)}%`,
        text: describeQuotaWindow(window),
      })),
    ...findContextWarnings(usage.tokens, usage.limits, settings),
  ];
}
