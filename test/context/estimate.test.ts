import { expect, it } from 'vitest';
import { TokenEstimate } from '../../extension/context/estimate';
import type { SessionEvent } from '../../extension/session/events';

function createMeasuredEstimate(sentChars: number, input: number) {
  const estimate = new TokenEstimate();
  estimate.invalidateMeasurement('model');
  const usage = { input, cacheRead: 0, cacheWrite: 0, cacheWriteLong: 0, output: 0 };
  estimate.recordUsage({ model: 'model', sentChars, usage } as SessionEvent<'usage'>, sentChars);
  return estimate;
}

it.each([0.7, 2, 5])('calibrates to %d characters per token, and retains the ratio after a compaction', (rate) => {
  const estimate = createMeasuredEstimate(10_000 * rate, 10_000);
  expect(estimate.estimateTotalTokens(11_000 * rate)).toBe(11_000);
  expect(estimate.unattributedTokens).toBe(0);
  estimate.invalidateMeasurement();
  expect(estimate.estimateTotalTokens(4000 * rate)).toBe(4000);
});

it('ignores an implausible token count for calibration', () => {
  const estimate = createMeasuredEstimate(2800, 50_000);
  expect(estimate.estimateTotalTokens(5600)).toBe(51_000);
  expect(estimate.unattributedTokens).toBe(49_000);
});
