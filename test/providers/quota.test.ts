import { statSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseResetTime } from '../../extension/providers/quota';
import { Providers } from '../../extension/providers/registry';
import { getStatePath } from '../../extension/base/directories';
import {
  CHAT_DONE,
  connectProvider,
  neverAbortedSignal,
  startFakeClient,
  startServer,
  startStreamingServer,
} from './support';

test.each(['anthropic/claude-sonnet-5-6', 'openai/gpt-6.2-sol'])(
  "%s's rate limits persist across processes, and are cleared when the key changes",
  async (ref) => {
    const { provider, providers, host, send, model } = await startFakeClient(ref);
    expect(provider.reportsQuota!()).toBe(false);
    await send();
    const later = await new Providers(host).get(model.provider);
    expect(later.reportsQuota!()).toBe(true);
    expect((await later.quota!(neverAbortedSignal)).windows.map(({ label }) => label)).toContain('Requests');
    expect(statSync(getStatePath('rate-limits', `${model.provider}.json`)).mode & 0o077).toBe(0);
    await providers.setKey(model.provider, 'another-key');
    expect(later.reportsQuota!()).toBe(false);
  },
);

const HEADERS = {
  'x-ratelimit-limit-tokens': '2000',
  'x-ratelimit-remaining-tokens': '500',
  'x-ratelimit-reset-tokens': '6m0s',
  'anthropic-ratelimit-requests-limit': '50',
  'anthropic-ratelimit-requests-remaining': '0',
  'anthropic-ratelimit-requests-reset': '2020-01-01T00:00:00Z',
};

test('a quota window reports usage until it resets, even if it cannot be persisted', async () => {
  const { provider, send } = await startStreamingServer('gateway/m', [CHAT_DONE], HEADERS);
  process.env.XDG_STATE_HOME = `${process.env.HOME}/a-file`;
  writeFileSync(process.env.XDG_STATE_HOME, '');
  await send();
  expect((await provider.quota!(neverAbortedSignal)).windows).toEqual([
    { label: 'Requests', usedFraction: 0, detail: '50 of 50 left' },
    { label: 'Tokens', usedFraction: 0.75, detail: '500 of 2k left', resetsAt: expect.any(Number) },
  ]);
});

test('duration components are summed, and no input yields an invalid time', () => {
  const options = { seed: 3, numRuns: 200 };
  fc.assert(
    fc.property(
      fc.nat(99),
      fc.nat(59),
      fc.nat(59),
      fc.nat(999),
      (h, m, s, ms) => parseResetTime(`${h}h${m}m${s}.5s${ms}ms`, 7) === 7 + ((h * 60 + m) * 60 + s) * 1000 + 500 + ms,
    ),
    options,
  );
  fc.assert(
    fc.property(
      fc.constantFrom('', '2027-'),
      fc.string(),
      (start, text) => !Number.isNaN(parseResetTime(start + text, 0)),
    ),
    options,
  );
});

test("OpenRouter's key limit is a window; a key without one gets a note", async () => {
  let data: object = { limit: 20, limit_remaining: 5, limit_reset: 'weekly', usage: 90 };
  const server = await startServer(({ url }) => (url.pathname === '/v1/key' ? { data } : undefined));
  const { provider } = await connectProvider('openrouter/m', server.url);
  const [window] = (await provider.quota!(neverAbortedSignal)).windows;
  expect(window).toMatchObject({ label: 'Key limit, weekly', usedFraction: 0.75, detail: '$5.00 of $20.00 left' });
  expect(new Date(window.resetsAt!).toUTCString()).toMatch(/^Mon.*00:00:00 GMT$/);
  data = { limit: null, limit_remaining: null, usage: 90 };
  expect(await provider.quota!(neverAbortedSignal)).toMatchObject({
    windows: [],
    note: { text: expect.stringContaining('$90.00') },
  });
});
