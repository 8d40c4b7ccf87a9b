import { describe, expect, it } from 'vitest';
import { Providers } from '../../extension/providers/registry';
import { settingsSchema } from '../../extension/settings/schema';
import { priceRequest } from '../../extension/usage/price';
import { MODEL, createUsage } from './billing';

async function resolveModel(ref: string, settings = {}) {
  const providers = new Providers({
    settings: { get: () => settingsSchema.parse(settings), set: async () => {} },
    secrets: { get: async () => undefined, set: async () => {} },
    openUrl: async () => {},
  });
  return (await providers.resolve(ref)).model;
}

const computeCost = async (ref: string, counts: object) =>
  priceRequest(createUsage(counts), await resolveModel(ref)).cost;

/**
 * The rate in USD per million tokens of each of `kinds`, measured by adding 1,000 tokens to a prompt of `prompt`
 * tokens.
 */
async function measureRates(ref: string, kinds: string[], prompt: number) {
  const base = (await computeCost(ref, { input: prompt }))!;
  const costs = await Promise.all(
    kinds.map((kind) => computeCost(ref, { input: prompt, [kind]: kind === 'input' ? prompt + 1000 : 1000 })),
  );
  return costs.map((cost) => Number(((cost! - base) * 1000).toFixed(6)));
}

const KINDS = ['input', 'output', 'cacheRead', 'cacheWrite', 'cacheWriteLong'];

describe('Anthropic list prices', () => {
  it.each([
    ['fable-5-2', 8, 40, 0.2, 10, 16],
    ['opus-5-6', 4, 20, 0.2, 5, 8],
    ['opus-5-5', 4, 20, 0.2, 5, 8],
    ['sonnet-5-6', 2, 10, 0.1, 2.5, 4],
    ['sonnet-5-5', 2, 10, 0.1, 2.5, 4],
    ['fable-5-1', 10, 50, 0.25, 12.5, 20],
    ['fable-5', 10, 50, 1, 12.5, 20],
    ['opus-5', 5, 25, 0.5, 6.25, 10],
    ['opus-4-8', 5, 25, 0.5, 6.25, 10],
    ['opus-4-7', 5, 25, 0.5, 6.25, 10],
    ['opus-4-6', 5, 25, 0.5, 6.25, 10],
    ['sonnet-5', 2, 10, 0.2, 2.5, 4],
    ['sonnet-4-6', 3, 15, 0.3, 3.75, 6],
    ['haiku-4-5', 1, 5, 0.1, 1.25, 2],
  ])('%s has the same rates at any size', async (name, ...rates) => {
    expect(await measureRates(`anthropic/claude-${name}`, KINDS, 1000)).toEqual(rates);
    expect(await measureRates(`anthropic/claude-${name}`, KINDS, 900_000)).toEqual(rates);
  });

  it('reprices the whole of a Haiku 5.5 request past 100k tokens, cached ones included', async () => {
    const haiku = 'anthropic/claude-haiku-5-5';
    expect(await measureRates(haiku, KINDS, 1000)).toEqual([0.1, 0.5, 0.01, 0.125, 0.2]);
    expect(await measureRates(haiku, KINDS, 150_000)).toEqual([0.5, 2.5, 0.05, 0.625, 1]);
    expect(await computeCost(haiku, { cacheRead: 100_000, output: 1000 })).toBeCloseTo(0.001 + 0.0005, 12);
    expect(await computeCost(haiku, { cacheRead: 100_000, input: 1, output: 1000 })).toBeCloseTo(0.0075005, 12);
  });

  it('selects the tier by prompt size, not by the sum of several passes', async () => {
    expect(await computeCost('anthropic/claude-haiku-5-5', { input: 120_000, contextTokens: 60_000 })).toBeCloseTo(
      0.012,
      12,
    );
  });

  it('charges a cent a search, and the regional surcharge on tokens', async () => {
    const counts = { input: 1_000_000, output: 100_000, webSearches: 3 };
    expect(await computeCost('anthropic/claude-sonnet-5-5', counts)).toBeCloseTo(3.03, 12);
    expect(await computeCost('anthropic/claude-sonnet-5-5', { ...counts, priceFactor: 1.1 })).toBeCloseTo(3.33, 12);
  });
});

describe('OpenAI list prices', () => {
  it.each([
    ['6.3-astra', 8, 0.4, 10, 40],
    ['6.2-astra', 8, 0.4, 10, 40],
    ['6.2-sol', 2, 0.1, 2.5, 10],
    ['6.1-sol', 2, 0.1, 2.5, 10],
    ['6.1-terra', 1, 0.05, 1.25, 5],
    ['6-luna', 0.1, 0.01, 0.125, 0.5],
    ['6-astra', 10, 1, 12.5, 50],
    ['6-sol', 2, 0.2, 2.5, 10],
    ['5.6-sol', 4, 0.4, 5, 20],
    ['5.6-terra', 2, 0.2, 2.5, 12],
    ['5.6-luna', 0.2, 0.02, 0.25, 1.2],
  ])('%s doubles its input rates past 272k, and adds half to output', async (name, input, read, write, output) => {
    const rates = [input, output, read, write, input * 2.5];
    const above = rates.map((rate, index) => expect.closeTo(rate * (KINDS[index] === 'output' ? 1.5 : 2), 6));
    expect(await measureRates(`openai/gpt-${name}`, KINDS, 271_000)).toEqual(
      rates.map((rate) => expect.closeTo(rate, 6)),
    );
    expect(await measureRates(`openai/gpt-${name}`, KINDS, 272_001)).toEqual(above);
  });
});

describe('other sources of a price', () => {
  const usage = createUsage({ cacheRead: 100_000, input: 7, output: 1000 });

  it('returns the unrounded cost and the uncached cost', () => {
    expect(priceRequest(usage, MODEL)).toEqual({
      cost: expect.closeTo(0.020014, 14),
      costUncached: expect.closeTo(0.210014, 14),
    });
  });

  it.each([0.5, 0])('prefers a reported cost of $%d, which does not change the cache saving', (reportedCost) => {
    expect(priceRequest({ ...usage, reportedCost }, MODEL)).toEqual({
      cost: reportedCost,
      costUncached: expect.closeTo(reportedCost + 0.19, 12),
    });
    expect(priceRequest({ ...usage, reportedCost }, { ...MODEL, prices: undefined }).cost).toBe(reportedCost);
  });

  it('returns zero for a subscription, and null for a model without rates', () => {
    expect(priceRequest(usage, { ...MODEL, subscription: true })).toEqual({ cost: 0, costUncached: 0 });
    expect(priceRequest(usage, { ...MODEL, prices: undefined })).toEqual({ cost: null, costUncached: null });
  });

  it("replaces the catalog's rates and tier with the user's rates", async () => {
    const ref = 'openai/gpt-6.2-sol';
    const model = await resolveModel(ref, { rates: { [ref]: { input: 1, output: 3, cacheRead: 0.5 } } });
    expect(priceRequest(createUsage({ input: 1e6, cacheRead: 1e6, output: 1e6 }), model).cost).toBe(4.5);
  });
});
