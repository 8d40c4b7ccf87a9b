import { afterEach, describe, expect, it, vi } from 'vitest';
import { startAgent } from '../support/agent';
import {
  createCallReply,
  getEventsByType,
  generateFiles,
  createRange,
  runReadingTurn,
} from '../support/scripted-replies';

const MINUTE_MS = 60_000;
afterEach(() => void vi.useRealTimers());

describe('budgets', () => {
  it.each([{ maxTurnTokens: 6000 }, { maxTurnCost: 0.009 }])(
    '%j stops a turn with a message that names it, and the next turn runs',
    async (settings) => {
      const { agent, fake } = await startAgent({ settings });
      fake.respond = () => createCallReply('read_file', { path: `missing${fake.requests.length}` });
      expect(await agent.send({ text: 'Loop' })).toMatchObject({
        ending: 'budget',
        message: expect.stringContaining(Object.keys(settings)[0]),
      });
      fake.respond = () => ({ text: 'Fine.' });
      expect((await agent.send({ text: 'Next' })).text).toBe('Fine.');
    },
  );

  it('maxSessionCost stops turns and summaries, also after a restart, until it is raised', async () => {
    const { agent, fake, host, restart } = await startAgent({ files: generateFiles(16, 9000) });
    await runReadingTurn(agent, fake, 'Read', createRange(0, 16));
    await host.settings.set('maxSessionCost', 0.01);
    const resumed = restart();
    expect(await resumed.compact()).toMatchObject({ done: false, message: expect.stringContaining('maxSessionCost') });
    expect((await resumed.send({ text: 'Next' })).ending).toBe('budget');
    expect(fake.requests).toHaveLength(17);
    await host.settings.set('maxSessionCost', 0);
    expect((await resumed.retry()).ending).toBe('end_turn');
  });
});

describe('cache keep-alive', () => {
  async function startIdleSession(options: Parameters<typeof startAgent>[0] = {}, focused = true, readCount = 8) {
    vi.useFakeTimers({ toFake: ['Date', 'setTimeout', 'clearTimeout'] });
    const session = await startAgent({ files: generateFiles(40, 9000), interactive: true, ...options });
    session.host.isFocused = () => focused;
    await runReadingTurn(session.agent, session.fake, 'Read', createRange(0, readCount));
    const renewals = () => getEventsByType(session.agent, 'usage').filter(({ purpose }) => purpose === 'warm');
    /** Advances the clock through `timerCount` renewal timers, and awaits the `changed` event that follows each. */
    const wait = async (timerCount: number) => {
      for (let firedCount = 0; firedCount < timerCount; firedCount++) {
        const settled = new Promise((resolve) => session.agent.subscribe(resolve));
        vi.advanceTimersByTime(5 * MINUTE_MS - 20_000);
        await settled;
        if (!session.agent.isRenewingCache) return;
      }
    };
    return { ...session, renewals, wait };
  }

  it('renews the cache between turns and bills it, so that a later message gets a cache hit', async () => {
    const { agent, fake, renewals, wait } = await startIdleSession();
    await wait(3);
    expect(agent.isRenewingCache).toBe(true);
    expect(renewals()).toHaveLength(3);
    await agent.send({ text: 'Back' });
    expect(fake.requests.at(-1)!.usage.cacheRead).toBeGreaterThan(24_000);
    expect(agent.ledger.total.requests).toBe(fake.requests.length);
  });

  it('renews the cache while an approval is pending, even without focus', async () => {
    const { agent, fake, renewals, wait } = await startIdleSession({}, false);
    fake.queue(createCallReply('shell', { command: 'touch x' }));
    void agent.send({ text: 'Run' });
    await new Promise((resolve) => agent.subscribe(() => agent.activity.state === 'approval' && resolve(0)));
    await wait(2);
    expect(renewals()).toHaveLength(2);
  });

  it('stops after another process appends to the session', async () => {
    const { renewals, wait, restart } = await startIdleSession();
    const other = restart();
    await other.send({ text: 'Elsewhere' });
    await other.close();
    await wait(1);
    expect(renewals()).toEqual([]);
  });

  it('stops after a model change, and prices the next message as a cache miss', async () => {
    const { agent, renewals, wait } = await startIdleSession();
    await agent.selectModel('anthropic/claude-opus-5-6');
    const { nextMessage } = await agent.getContextStatus();
    await wait(1);
    expect(renewals()).toEqual([]);
    await agent.send({ text: 'Next' });
    expect(nextMessage!.cost).toBeGreaterThan(getEventsByType(agent, 'usage').at(-1)!.cost! * 0.9);
  });

  it('stops after thirty minutes', async () => {
    const { renewals, wait } = await startIdleSession();
    await wait(20);
    expect(renewals()).toHaveLength(6);
  });

  it('spends at most half the cost of a cache miss', async () => {
    const rates = { 'anthropic/claude-sonnet-5-6': { input: 2, output: 10, cacheRead: 0.4, cacheWrite: 2.5 } };
    const { renewals, wait } = await startIdleSession({ settings: { rates } });
    await wait(20);
    expect(renewals()).toHaveLength(2);
  });

  it.each([
    ['without focus', {}, false],
    ['when it is off', { keepCacheWarm: false }, true],
    ['past a budget', { maxSessionCost: 0.07 }, true],
  ])('does nothing %s', async (_, settings, focused) => {
    const { renewals, wait } = await startIdleSession({ settings }, focused);
    await wait(1);
    expect(renewals()).toEqual([]);
  });
});
