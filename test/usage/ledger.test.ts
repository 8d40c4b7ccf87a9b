import fc from 'fast-check';
import { expect, it } from 'vitest';
import { getCacheHitRate } from '../../extension/protocol/totals';
import { createSession, openSession } from '../../extension/session/store';
import { Ledger } from '../../extension/usage/ledger';
import { appendUsage, MODEL } from './billing';

it('counts every branch once, also after a restart, and only prompts as turns', () => {
  const log = createSession([]);
  const ledger = new Ledger(log);
  const first = log.append({ type: 'user', text: 'one' });
  appendUsage(log, { input: 10, cacheWrite: 200, cacheWriteLong: 3000, output: 5 });
  log.append({ type: 'user', text: 'and this', steering: true });
  expect(ledger.total.input).toBe(3210);
  log.append({ type: 'branch' }, first.parent!);
  log.append({ type: 'user', text: 'two' });
  appendUsage(log, { cacheRead: 3000, output: 7 }, { purpose: 'summary' });

  expect(ledger.total).toMatchObject({ requests: 2, input: 6210, cacheRead: 3000, cacheWrite: 3200, output: 12 });
  expect(ledger.turns).toBe(2);
  expect(new Ledger(openSession(log.id)).total).toEqual(ledger.total);
});

it('distinguishes unknown prices and unknown cache figures from zero', () => {
  const log = createSession([], { save: false });
  appendUsage(log, { input: 9000, cacheReported: false }, {}, { ...MODEL, prices: undefined });
  expect(getCacheHitRate(new Ledger(log).total)).toBeUndefined();
  appendUsage(log, { input: 250, cacheRead: 750 });
  const { total } = new Ledger(log);
  expect(total).toMatchObject({ unpriced: 1, cost: expect.closeTo(0.000575, 12) });
  expect(getCacheHitRate(total)).toBe(0.75);
});

it('returns the totals since any event', () => {
  const property = fc.property(fc.array(fc.nat(1e6)), fc.integer({ min: -1, max: 30 }), (inputs, eventId) => {
    const log = createSession([], { save: false });
    const events = inputs.map((input) => (log.append({ type: 'user', text: '' }), appendUsage(log, { input })));
    const later = events.filter(({ id }) => id > eventId);
    expect(new Ledger(log).getTotalsSince(eventId)).toMatchObject({
      requests: later.length,
      cost: expect.closeTo(
        later.reduce((sum, { cost }) => sum + cost!, 0),
        10,
      ),
    });
  });
  fc.assert(property, { seed: 1 });
});
