// Compares the totals and cache notices of real agents with the fake provider's usage.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import type { Agent } from '../../extension/agent/types';
import { readUsageHistory } from '../../extension/usage/history';
import type { FakeProvider } from '../fake-provider';
import { startAgent } from '../support/agent';

const generateWords = (count: number) => 'lorem ipsum dolor sit amet '.repeat(count / 5);
const getCacheNotices = (agent: Agent) => agent.log.events.filter((event) => event.type === 'cache_notice');
const delegate = { calls: [{ name: 'delegate', input: { task: generateWords(3000) } }] };
const listFiles = { calls: [{ name: 'list_files', input: {} }] };

/** Rates for plain input, reads, short writes, long writes and output. */
function computeExpectedCost(requests: FakeProvider['requests'], rates: number[]) {
  const counts = requests.map(({ usage: u }) => [u.input, u.cacheRead, u.cacheWrite, u.cacheWriteLong, u.output]);
  return counts.flat().reduce((sum, count, index) => sum + (count * rates[index % 5]) / 1e6, 0);
}
const SONNET = [2, 0.1, 2.5, 4, 10];

function advanceClock(minutes: number) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + minutes * 60_000, shouldAdvanceTime: true });
}
afterEach(() => vi.useRealTimers());

describe('the total cost', () => {
  it.each([
    ['anthropic', SONNET],
    ['responses', [2, 0.1, 2.5, 5, 10]],
    ['chat', [3, 0.3, 3, 3, 9]],
  ] as const)('counts cached tokens once on %s, in the context and in the price', async (api, rates) => {
    const settings = { rates: { 'gateway/some-model': { input: 3, cacheRead: 0.3, output: 9 } } };
    const { agent, fake } = await startAgent({ api, settings });
    await agent.send({ text: generateWords(5000) });
    await agent.send({ text: 'Again.' });

    const [first, second] = fake.requests;
    expect(second.usage.cacheRead).toBeGreaterThan(first.tokens * 0.9);
    expect(agent.ledger.total.input).toBe(first.tokens + second.tokens);
    expect(agent.ledger.total.cost).toBeCloseTo(computeExpectedCost(fake.requests, rates), 12);
    expect((await agent.getContextStatus()).contextUsage.tokens).toBe(second.tokens + second.usage.output);
    expect(getCacheNotices(agent)).toEqual([]);
  });

  it('prices each request at its own tier and each write at its own lifetime', async () => {
    const { agent, fake } = await startAgent({ settings: { model: 'anthropic/claude-haiku-5-5', foldEarly: false } });
    await agent.send({ text: generateWords(1000) });
    await agent.send({ text: generateWords(90_000) });

    const [small, large] = fake.requests;
    expect(large.tokens).toBeGreaterThan(100_000);
    expect(Math.min(small.usage.cacheWrite, small.usage.cacheWriteLong)).toBeGreaterThan(0);
    const expected =
      computeExpectedCost([small], [0.1, 0.01, 0.125, 0.2, 0.5]) +
      computeExpectedCost([large], [0.5, 0.05, 0.625, 1, 2.5]);
    expect(agent.ledger.total.cost).toBeCloseTo(expected, 12);
  });

  it('counts sub-agents, summaries, stopped and broken requests and other branches once, also after a resume', async () => {
    const { agent, fake, live, restart } = await startAgent({ settings: { keepRecentTokens: 1000 } });
    fake.queue(
      delegate,
      listFiles,
      { text: generateWords(4000) },
      { text: 'Broken', breakMidway: true },
      { text: generateWords(2000) },
    );
    await agent.send({ text: 'Survey the code.' });
    const firstTurn = agent.log.events.at(-1)!.id;
    for (let turn = 0; turn < 12; turn++) await agent.send({ text: `Go on, ${turn}.` });
    fake.queue({ text: 'The survey is done.' });
    expect(await agent.compact()).toMatchObject({ done: true });

    fake.queue({ error: { status: 400 } });
    expect(await agent.send({ text: 'This one fails.' })).toMatchObject({ ending: 'error' });
    fake.queue({ text: 'Halfway', wait: new Promise(() => {}) });
    live.length = 0;
    const stopped = agent.send({ text: 'This one is stopped.' });
    await expect.poll(() => live.some((event) => event.type === 'delta')).toBe(true);
    agent.stop();
    await stopped;
    agent.setHead(firstTurn);
    await agent.close();

    const resumed = restart();
    await resumed.send({ text: 'Another way.' });
    const answered = fake.requests.filter(({ usage }) => usage.output);
    const { total } = resumed.ledger;
    expect(total).toMatchObject({
      requests: answered.length,
      incomplete: 2,
      input: answered.reduce((sum, { tokens }) => sum + tokens, 0),
    });
    // The two incomplete requests did not receive their final output token counts.
    expect(total.cost).toBeCloseTo(computeExpectedCost(answered, SONNET), 3);
    const slots = [...readUsageHistory()].flatMap((session) => session.slots);
    expect(slots.reduce((sum, slot) => sum + slot.totals.cost, 0)).toBeCloseTo(total.cost, 12);
  });
});

describe('cache notices', () => {
  it('do not appear when the date and an instruction file change before a resume', async () => {
    vi.useFakeTimers({ toFake: ['Date'], now: new Date('2027-01-05T23:59:00'), shouldAdvanceTime: true });
    const { agent, fake, directory, restart } = await startAgent({ files: { 'AGENTS.md': 'Use tabs.' } });
    await agent.send({ text: generateWords(5000) });
    await agent.close();
    advanceClock(2);
    writeFileSync(join(directory, 'AGENTS.md'), 'Use spaces.');

    const resumed = restart();
    await resumed.send({ text: 'Again.' });
    expect(fake.requests[1].usage.cacheRead).toBe(fake.requests[0].tokens);
    expect(getCacheNotices(resumed)).toEqual([]);
  });

  it.each([10, 180])('do not appear after %d idle minutes, when the price was shown beforehand', async (minutes) => {
    const { agent, fake } = await startAgent();
    await agent.send({ text: generateWords(20_000) });
    advanceClock(minutes);
    const { nextMessage } = await agent.getContextStatus();
    const before = agent.log.events.at(-1)!.id;
    await agent.send({ text: 'Again.' });

    expect(fake.requests[1].usage.cacheRead).toBeLessThan(fake.requests[0].tokens / 2);
    expect(nextMessage!.expired).toBe(true);
    expect(nextMessage!.cost / agent.ledger.getTotalsSince(before).cost).toBeCloseTo(1, 1);
    expect(getCacheNotices(agent)).toEqual([]);
  });

  it('name the change and the diagnosis, without prompt text', async () => {
    const { agent, directory } = await startAgent({ files: { 'AGENTS.md': 'Use tabs.' } });
    await agent.send({ text: generateWords(20_000) });
    writeFileSync(join(directory, 'AGENTS.md'), 'Use spaces.');
    await agent.reload();
    await agent.send({ text: 'Again.' });

    const [{ text, extraCost }] = getCacheNotices(agent);
    expect(text).toMatch(
      /tokens cached in an earlier turn.*\nSystem prompt changed\.\nThe provider's diagnosis: .*system/,
    );
    expect(text).not.toMatch(/lorem|spaces|Again/);
    expect(extraCost).toBeGreaterThan(0.05);
  });

  it("label a sub-agent's miss as its own", async () => {
    let skew = 0;
    const { agent, fake } = await startAgent({ fake: { now: () => Date.now() + skew } });
    fake.queue({ calls: [{ name: 'delegate', input: { task: generateWords(9000) } }] }, listFiles);
    agent.log.subscribe((event) => {
      if (event.type === 'usage' && event.agent) skew = 10 * 60_000;
    });
    await agent.send({ text: 'Survey the code.' });
    expect(getCacheNotices(agent).map(({ footer }) => footer)).toEqual([
      expect.stringMatching(/^sub-agent cache (miss|drop) /),
    ]);
  });
});
