// Builders of usage data for the usage tests.
import type { ModelInfo } from '../../extension/providers/types';
import type { Usage } from '../../extension/session/content';
import type { EventBody } from '../../extension/session/events';
import type { SessionLog } from '../../extension/session/log';
import { priceRequest } from '../../extension/usage/price';

export const MODEL: ModelInfo = {
  ref: 'anthropic/sonnet',
  provider: 'anthropic',
  id: 'sonnet',
  name: 'Sonnet',
  prices: { input: 2, output: 10, cacheRead: 0.1, cacheWrite: 2.5, cacheWriteLong: 4 },
  cache: { seconds: 300, longSeconds: 3600, minTokens: 512 },
  thinking: 'bound',
  efforts: [],
  images: true,
  webSearch: false,
};

export function createUsage(counts: Partial<Usage>): Usage {
  return { input: 0, cacheRead: 0, cacheWrite: 0, cacheWriteLong: 0, output: 0, cacheReported: true, ...counts };
}

export function appendUsage(
  log: SessionLog,
  counts: Partial<Usage>,
  more: Partial<EventBody<'usage'>> = {},
  model = MODEL,
) {
  const usage = createUsage(counts);
  return log.append({
    type: 'usage',
    purpose: 'step',
    model: model.ref,
    usage,
    ...priceRequest(usage, model),
    startedAt: Date.now(),
    sentChars: 0,
    ...more,
  });
}
