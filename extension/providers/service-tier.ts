import type { Settings } from '../settings/schema';
import type { ServerConfig } from './presets';
import type { ModelInfo, Prices, Rates } from './types';

/** The flex tier's token prices, relative to the standard ones. */
export const FLEX_PRICE_FACTOR = 0.5;

function scaleRates<Standard extends Rates>(rates: Standard, factor: number): Standard {
  const keys = ['input', 'output', 'cacheRead', 'cacheWrite', 'cacheWriteLong'] as const;
  return { ...rates, ...Object.fromEntries(keys.map((key) => [key, rates[key] * factor])) };
}

/** Multiplies the token prices by `factor`. */
export function scalePrices(prices: Prices, factor: number): Prices {
  return { ...scaleRates(prices, factor), tier: prices.tier && scaleRates(prices.tier, factor) };
}

/** Applies the `serviceTier` setting to the prices as well, so that estimates and budgets agree with the bill. */
export function withServiceTier(model: ModelInfo, config: ServerConfig, { serviceTier }: Settings): ModelInfo {
  if (serviceTier !== 'flex' || config.vendor !== 'openai' || config.api !== 'responses' || model.subscription)
    return model;
  const { prices } = model;
  return {
    ...model,
    serviceTier,
    prices: prices && scalePrices(prices, FLEX_PRICE_FACTOR),
  };
}
