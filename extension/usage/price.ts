import type { ModelInfo, Prices, Rates } from '../providers/types';
import { countInputTokens, type Usage } from '../session/content';

const TOKENS_PER_RATE = 1_000_000;

/**
 * The rates for a prompt of `inputTokens`. A long-context tier applies to the whole request, not only to the excess.
 */
export function selectRates(prices: Prices, inputTokens: number): Rates {
  return prices.tier && inputTokens > prices.tier.above ? prices.tier : prices;
}

/** The prompt's size in tokens. It is less than the billed input when server-side tools made several passes. */
export function countPromptTokens(usage: Usage): number {
  return usage.contextTokens ?? countInputTokens(usage);
}

function computeListPrice(usage: Usage, prices: Prices): number {
  const rates = selectRates(prices, countPromptTokens(usage));
  const tokens =
    usage.input * rates.input +
    usage.cacheRead * rates.cacheRead +
    usage.cacheWrite * rates.cacheWrite +
    usage.cacheWriteLong * rates.cacheWriteLong +
    usage.output * rates.output;
  return (tokens * (usage.priceFactor ?? 1)) / TOKENS_PER_RATE + (usage.webSearches ?? 0) * (prices.webSearch ?? 0);
}

/** The request's cost, and its cost without caching, in unrounded USD. `null` means unknown. */
export function priceRequest(
  usage: Usage,
  model: Pick<ModelInfo, 'prices' | 'subscription'>,
): { cost: number | null; costUncached: number | null } {
  if (model.subscription) return { cost: 0, costUncached: 0 };
  if (!model.prices) return { cost: usage.reportedCost ?? null, costUncached: null };

  const listCost = computeListPrice(usage, model.prices);
  const uncached = { ...usage, input: countInputTokens(usage), cacheRead: 0, cacheWrite: 0, cacheWriteLong: 0 };
  const cost = usage.reportedCost ?? listCost;
  // A difference between the reported cost and the list price does not count as a cache saving.
  return { cost, costUncached: computeListPrice(uncached, model.prices) + (cost - listCost) };
}
