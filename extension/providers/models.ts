import type { Settings } from '../settings/schema';
import { getCatalogMetadata, type ModelMetadata } from './catalog';
import { listAcceptedChanges } from './config-updates';
import type { ServerConfig } from './presets';
import { scalePrices } from './service-tier';
import type { ModelInfo } from './types';

/** The Messages API requires `max_tokens`. Every current model accepts this value. */
export const DEFAULT_MAX_OUTPUT_TOKENS = 16_384;
/** Context window of a ChatGPT subscription, in tokens, when the service reports none. */
const SUBSCRIPTION_WINDOW = 272_000;

/** For a model newer than the catalog. */
const CLAUDE_DEFAULTS: ModelMetadata = {
  cache: { seconds: 300, longSeconds: 3600, minTokens: 1024, marks: 'cache_control' },
  thinking: 'bound',
};
const RESPONSES_DEFAULTS: ModelMetadata = { thinking: 'bound', efforts: ['low', 'medium', 'high'] };
/** Alibaba's cache, which stores nothing without `cache_control` markers. */
const EXPLICIT_CACHE: ModelInfo['cache'] = { seconds: 300, minTokens: 1024, marks: 'cache_control' };
/** OpenRouter's ids for such models. Dated snapshots have no explicit cache. */
const EXPLICIT_CACHE_MODEL = /^(qwen\/qwen[\d.]*-(coder-)?(max|plus|flash)|deepseek\/deepseek-v3\.2)(:\w+)?$/;

/** A surcharge for cache writes identifies models with an explicit cache that `EXPLICIT_CACHE_MODEL` does not list. */
function requiresCacheMarkers({ provider, id, prices }: ModelInfo): boolean {
  const hasWriteSurcharge = prices !== undefined && prices.cacheWrite > prices.input;
  return provider === 'openrouter' && (hasWriteSurcharge || EXPLICIT_CACHE_MODEL.test(id));
}

function omitNullish(metadata: ModelMetadata | undefined): ModelMetadata {
  return Object.fromEntries(
    Object.entries(metadata ?? {}).filter(([, value]) => value !== undefined && value !== null),
  );
}

/** Returns the catalog metadata for `id`, adjusted for the features of the given server. */
function getServerDefaults(config: ServerConfig, id: string): ModelMetadata {
  const { kind, api, name, vendor } = config;
  if (kind === 'local') return {};
  const isClaude = kind === 'cloud' || id.includes('claude');
  const metadata = {
    ...(isClaude ? CLAUDE_DEFAULTS : api === 'responses' && RESPONSES_DEFAULTS),
    ...getCatalogMetadata(id),
  };
  if (!vendor) metadata.webSearch = false;
  const priceFactor = config.getPriceFactor?.(id, config.region);
  if (metadata.prices && priceFactor) metadata.prices = scalePrices(metadata.prices, priceFactor);
  if (metadata.cache?.marks === 'breakpoint') {
    const { seconds, minTokens, marks } = metadata.cache;
    if (kind === 'sign-in' || name === 'openrouter') metadata.cache = { seconds, minTokens };
    else if (api === 'chat') metadata.cache = { seconds, minTokens, marks };
  }
  if (kind !== 'sign-in') return metadata;
  const window = Math.min(metadata.window ?? Infinity, SUBSCRIPTION_WINDOW);
  return { ...metadata, window, totalWindow: undefined, subscription: true, webSearch: false };
}

/** Merges model metadata. Precedence: the user's settings, `reported`, the catalog. */
export function buildModelInfo(config: ServerConfig, id: string, reported: ModelMetadata | undefined): ModelInfo {
  const configured = config.models?.[id];
  const served = getServerDefaults(config, configured?.baseModel ?? id);
  const model: ModelInfo = {
    ref: `${config.name}/${id}`,
    provider: config.name,
    id,
    name: id,
    thinking: 'kept',
    efforts: [],
    images: true,
    webSearch: false,
    ...served,
    ...omitNullish(reported),
    ...omitNullish({
      window: configured?.contextWindow || undefined,
      maxOutput: configured?.maxOutputTokens || undefined,
    }),
  };
  // A local server's context window is fixed at start-up, and Ollama silently truncates a longer prompt.
  if (config.kind === 'local' && reported?.window) model.window = Math.min(model.window!, reported.window);
  // Gateways report the sum of input and output limits, which exceeds the model's input limit.
  if (served.totalWindow && model.window === served.totalWindow) model.window = served.window;
  if (config.api === 'anthropic') model.defaultMaxOutput = model.maxOutput ?? DEFAULT_MAX_OUTPUT_TOKENS;
  const acceptedChanges = listAcceptedChanges(config, id);
  if (acceptedChanges) model.acceptedChanges = acceptedChanges;
  if (!model.cache && requiresCacheMarkers(model)) model.cache = EXPLICIT_CACHE;
  return model;
}

/** Applies the `rates` setting. An omitted cache rate keeps its list-price ratio to the input rate (default 1). */
export function withUserRates(model: ModelInfo, settings: Settings): ModelInfo {
  const rates = settings.rates[model.ref];
  if (!rates) return model;
  const list = model.prices;
  const resolveRate = (name: 'cacheRead' | 'cacheWrite' | 'cacheWriteLong'): number =>
    rates[name] ?? rates.input * (list?.input ? list[name] / list.input : 1);
  const cacheWrite = resolveRate('cacheWrite');
  const cacheWriteLong = Math.max(resolveRate('cacheWriteLong'), rates.cacheWriteLong === undefined ? cacheWrite : 0);
  return {
    ...model,
    prices: { ...rates, cacheRead: resolveRate('cacheRead'), cacheWrite, cacheWriteLong, webSearch: list?.webSearch },
  };
}
