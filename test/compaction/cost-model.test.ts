import { describe, expect, it } from 'vitest';
import { estimateCompactionCost, type CompactionSizes } from '../../extension/compaction/cost-model';
import type { Prices } from '../../extension/providers/types';

const createRates = (input: number, cacheRead: number, output: number) => ({
  input,
  output,
  cacheRead,
  cacheWrite: input * 1.25,
  cacheWriteLong: input * 2,
});
const SONNET: Prices = createRates(2, 0.1, 10);
const GPT: Prices = { ...createRates(2, 0.1, 10), tier: { above: 272_000, ...createRates(4, 0.2, 15) } };
const HAIKU: Prices = { ...createRates(0.1, 0.01, 0.5), tier: { above: 100_000, ...createRates(0.5, 0.05, 2.5) } };

/** A fold that rewrites a 20k tail, after `steps` requests of the size `before`. */
const createFoldSizes = (before: number, steps: number, rest: Partial<CompactionSizes> = {}): CompactionSizes => ({
  tokensBefore: before,
  tokensAfter: 25_000,
  cachedTokens: 3000,
  longCacheTokens: 2000,
  earlierRequestTokens: Array(steps).fill(before),
  stepsAhead: 1,
  remainingSteps: 100,
  discardedThinkingTokens: 0,
  cacheIsWarm: true,
  ...rest,
});

describe('estimateCompactionCost', () => {
  it('is worthwhile once the cache-read cost reaches the cost of rewriting the tail', () => {
    // The tail costs 20k × $2.40 to rewrite, and each step reads 50k × $0.10 of old material: 9.6 steps.
    expect(estimateCompactionCost(createFoldSizes(75_000, 8), SONNET).isWorthwhile).toBe(false);
    expect(estimateCompactionCost(createFoldSizes(75_000, 9), SONNET)).toEqual({
      isWorthwhile: true,
      rewriteCost: expect.closeTo(0.048 + 0.0078),
      savedPerStep: expect.closeTo(0.005),
    });
  });

  it('includes the steps before the next opportunity to compact', () => {
    expect(estimateCompactionCost(createFoldSizes(75_000, 2, { stepsAhead: 8 }), SONNET).isWorthwhile).toBe(true);
  });

  it('is not worthwhile if the session is expected to end before the cost is repaid', () => {
    // $0.0558 at $0.005 a step takes 11.2 steps.
    expect(estimateCompactionCost(createFoldSizes(75_000, 50, { remainingSteps: 11 }), SONNET).isWorthwhile).toBe(
      false,
    );
    expect(estimateCompactionCost(createFoldSizes(75_000, 50, { remainingSteps: 12 }), SONNET).isWorthwhile).toBe(true);
  });

  it('prices discarded thinking at the output rate', () => {
    // 4,000 tokens cost $0.04, which takes 8 more steps.
    const createSizes = (remainingSteps) =>
      createFoldSizes(75_000, 50, { remainingSteps, discardedThinkingTokens: 4000 });
    expect(estimateCompactionCost(createSizes(19), SONNET).isWorthwhile).toBe(false);
    expect(estimateCompactionCost(createSizes(20), SONNET).isWorthwhile).toBe(true);
  });

  it('has no rewrite cost once the cache has expired', () => {
    expect(estimateCompactionCost(createFoldSizes(30_000, 0, { cacheIsWarm: false }), SONNET)).toMatchObject({
      isWorthwhile: true,
      rewriteCost: 0,
    });
  });

  it('is not worthwhile when fewer than 2,000 tokens are freed', () => {
    expect(estimateCompactionCost(createFoldSizes(26_000, 500, { cacheIsWarm: false }), SONNET).isWorthwhile).toBe(
      false,
    );
  });

  it.each([
    ["OpenAI's", GPT, 272_000],
    ["Haiku 5.5's", HAIKU, 100_000],
  ])('is worthwhile above %s price tier boundary, and not at it', (_, prices, tierBoundary) => {
    expect(estimateCompactionCost(createFoldSizes(tierBoundary, 0), prices).isWorthwhile).toBe(false);
    expect(estimateCompactionCost(createFoldSizes(tierBoundary + 1, 0), prices).isWorthwhile).toBe(true);
  });

  it('is never worthwhile without prices', () => {
    expect(estimateCompactionCost(createFoldSizes(900_000, 1000, { cacheIsWarm: false }), undefined).isWorthwhile).toBe(
      false,
    );
  });
});
