import { expect, it } from 'vitest';
import { createSession } from '../../extension/session/store';
import { Ledger } from '../../extension/usage/ledger';
import { buildRequestChart } from '../../extension/usage/request-chart';
import { appendUsage } from './billing';

it("marks compactions and misses on their steps, and leaves out a sub-agent's", () => {
  const log = createSession([], { save: false });
  expect(buildRequestChart(log.branch)).toBeUndefined();
  appendUsage(log, { input: 500_000 });
  log.append({ type: 'cache_notice' });
  appendUsage(log, { input: 500_000 }, { purpose: 'summary' });
  log.append({ type: 'summary' });
  appendUsage(log, { input: 50_000 });
  appendUsage(log, { input: 7 }, { agent: 'a1' });
  log.append({ type: 'cache_notice', agent: 'a1' });
  expect(buildRequestChart(log.branch).points).toEqual([
    { tokens: 500_000, cost: 1, marks: ['miss'] },
    { tokens: 50_000, cost: 1.1, marks: ['summary'] },
  ]);
});

it('limits the point count in a long session, and preserves peaks, marks and total cost', () => {
  const log = createSession([], { save: false });
  for (let step = 1; step <= 5001; step++) {
    if (step === 777 || step === 778) log.append({ type: 'fold' });
    appendUsage(log, { input: step });
  }
  const { points, heading, requestCount, requestsPerPoint } = buildRequestChart(log.branch);
  expect(points.length).toBeLessThanOrEqual(120);
  expect(heading).toBe('Context and cost over 5,001 requests, 42 to a point');
  expect([requestCount, requestsPerPoint]).toEqual([5001, 42]);
  expect(points.at(-1).tokens).toBe(5001);
  expect(points.flatMap((point) => point.marks)).toEqual(['fold', 'fold']);
  expect(points.reduce((sum, point) => sum + point.cost, 0)).toBeCloseTo(new Ledger(log).total.cost, 9);
});
