// Formatting of usage totals for reports and the dashboard.
import { formatCost, formatTokens, formatPlural } from './format';
import { getCacheHitRate, type Totals } from './totals';

/** Rounds to 0% or 100% only if `fraction` is exactly 0 or at least 1. */
export function formatPercent(fraction: number): string {
  if (fraction > 0 && fraction < 0.01) return '<1%';
  return `${fraction > 0.99 && fraction < 1 ? 99 : Math.round(fraction * 100)}%`;
}

export function formatHitRate(totals: Totals): string {
  const rate = getCacheHitRate(totals);
  return rate === undefined ? 'not reported' : formatPercent(rate);
}

/** Formats `cost`, marked as incomplete if some requests are unpriced. */
export function formatSpend({ cost, unpriced, requests }: Totals): string {
  if (unpriced && unpriced === requests) return 'no price';
  return `${formatCost(cost)}${unpriced ? ' (incomplete)' : ''}`;
}

export function formatSavings({ saved }: Pick<Totals, 'saved'>): string {
  return `${saved < 0 ? '-' : ''}${formatCost(Math.abs(saved))}`;
}

/** `12 requests · 1.1m in (58% cached) · 85.3k out` */
export function formatTokenUsage(totals: Totals): string {
  const cached = totals.cacheMeasured ? ` (${formatHitRate(totals)} cached)` : '';
  return `${formatPlural(totals.requests, 'request')} · ${formatTokens(totals.input)} in${cached} · ${formatTokens(totals.output)} out`;
}
