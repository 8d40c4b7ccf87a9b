// Warnings before a limit, and the ways to continue at one.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { ChatGptProvider } from '../../extension/providers/chatgpt/provider';
import { parseUsagePart } from '../../extension/providers/editor-usage';
import { MODELS, startAgent } from '../support/agent';
import { defineFaultyServer } from '../tools/mcp/support';

const HOUR_MS = 3_600_000;
const createError = (status, error, headers = { 'retry-after': '0' }) => ({
  error: { status, body: { error }, headers },
});
const createQuotaError = (resets_at) => createError(429, { type: 'usage_limit_reached', message: 'Spent', resets_at });
const listWarnings = (live) => live.flatMap((event) => (event.type === 'warning' ? event.text : []));
const listWarningKinds = async (agent) => (await agent.getContextStatus()).warnings.map(({ kind }) => kind);

afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

async function startSubscription(window, settings) {
  const session = await startAgent({ settings: { model: 'chatgpt/gpt-6.2-sol', ...settings } });
  const { host, fake } = session;
  await host.settings.set('providers', { chatgpt: { baseUrl: `${fake.url}/v1` } });
  const tokens = { accessToken: 'access-token-1', refreshToken: 'refresh-token-1', expiresAt: Date.now() + HOUR_MS };
  await host.secrets.set('chatgpt.session', JSON.stringify(tokens));
  vi.spyOn(ChatGptProvider.prototype, 'quota').mockImplementation(async () => ({ windows: [{ ...window }] }));
  return session;
}

test('a raised session budget applies to that session, across a restart, until the setting changes', async () => {
  const { agent, host, fake, restart } = await startAgent();
  await agent.send({ text: 'First.' });
  expect(await listWarningKinds(agent)).toEqual([]);
  await host.settings.set('maxSessionCost', 0.005);
  expect(await listWarningKinds(agent)).toEqual(['budget']);
  const { budgetRaise, ...outcome } = await agent.send({ text: 'Second.' });
  expect(outcome).toMatchObject({ ending: 'budget', remedy: 'budget' });
  expect(await agent.continuePastLimit()).toMatchObject({ ending: 'end_turn' });
  expect(fake.requests.at(-1).text).toContain('Second.');
  expect(host.settings.get().maxSessionCost).toBe(0.005);
  expect(restart().getBudgets()).toMatchObject([{ limit: budgetRaise.to }]);
  await host.settings.set('maxSessionCost', 0.001);
  expect(agent.getBudgets()).toMatchObject([{ limit: 0.001 }]);
});

test('a turn budget that is smaller than one request is raised to fit it', async () => {
  const { agent } = await startAgent({ settings: { maxTurnTokens: 100 } });
  expect(await agent.send({ text: 'First.' })).toMatchObject({ budgetRaise: { key: 'maxTurnTokens' } });
  expect(await agent.continuePastLimit()).toMatchObject({ ending: 'end_turn' });
});

test('a turn pauses at the quota reserve, and uses it on request', async () => {
  const window = { label: '5-hour', usedFraction: 0.5, resetsAt: Date.now() + HOUR_MS };
  const { agent, fake } = await startSubscription(window, { quotaReservePercent: 10 });
  fake.respond = () => ((window.usedFraction += 0.4), { text: 'Done.' });
  expect(await agent.send({ text: 'First.' })).toMatchObject({ ending: 'end_turn' });
  expect(agent.log.getEventsByType('usage')[0].quota).toMatchObject([{ usedFraction: 0.5 }]);
  expect(agent.log.getEventsByType('turn_end')[0].quota).toMatchObject([{ usedFraction: 0.9 }]);
  expect(await listWarningKinds(agent)).toEqual(['quota']);
  expect(await agent.send({ text: 'Second.' })).toMatchObject({ remedy: 'reserve', resetsAt: window.resetsAt });
  expect(fake.requests).toHaveLength(1);
  expect(await agent.continuePastLimit()).toMatchObject({ ending: 'end_turn' });
});

test("a spent subscription's reset time comes from its exhausted window", async () => {
  const window = { label: 'Weekly', usedFraction: 1, resetsAt: Date.now() + HOUR_MS };
  const { agent, fake } = await startSubscription(window);
  fake.queue(createQuotaError());
  expect(await agent.send({ text: 'First.' })).toMatchObject({ ending: 'error', resetsAt: window.resetsAt });
});

test.each([
  ['is not asked to', [], 1],
  ['is asked to', [true], 2],
  ['is asked to, then not to', [true, false], 1],
])('a turn at a limit that %s resume', async (_, choices, expectedRequestCount) => {
  const { agent, fake } = await startAgent();
  fake.queue(createQuotaError((Date.now() + HOUR_MS) / 1000));
  expect((await agent.send({ text: 'First.' })).message).toContain('resets at');
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] });
  for (const on of choices) agent.scheduleResume(on);
  vi.advanceTimersByTime(HOUR_MS - 60_000);
  expect(agent.activity.state).toBe('idle');
  vi.advanceTimersByTime(120_000);
  vi.useRealTimers();
  await expect.poll(() => agent.activity.state, { timeout: 10_000 }).toBe('idle');
  expect(fake.requests).toHaveLength(expectedRequestCount);
});

test.each([
  ['a spent quota', [createQuotaError()]],
  ['lasting overload', Array(7).fill(createError(529, { type: 'overloaded_error', message: 'Overloaded' }))],
  ['a long rate limit', [createError(429, { message: 'Later' }, { 'retry-after': '7200' })]],
])('fallbackModel takes over after %s, and states the price of the cold cache', async (_, errors) => {
  const { agent, fake, live } = await startAgent({ settings: { fallbackModel: 'anthropic/claude-opus-5-6' } });
  await agent.send({ text: 'First. '.repeat(5000) });
  fake.queue(...errors);
  expect(await agent.send({ text: 'Second.' })).toMatchObject({ ending: 'end_turn' });
  const { model, cost } = agent.log.getEventsByType('usage').at(-1);
  expect(model).toBe('anthropic/claude-opus-5-6');
  const statedCost = Number(/takes over.*~\$([\d.]+\d)/.exec(listWarnings(live).at(-1))[1]);
  expect(Math.abs(statedCost / cost - 1)).toBeLessThan(0.1);
});

test('fallbackModel takes over when the summary request is the one that reaches the limit', async () => {
  const { agent, fake, host } = await startAgent({
    settings: { fallbackModel: MODELS.responses, keepRecentTokens: 1000 },
  });
  fake.respond = () => ({ text: 'Long reply. '.repeat(1000) });
  for (let index = 0; index < 14; index++) await agent.send({ text: `Prompt ${index}.` });
  await host.settings.set('compactAt', 30_000);
  fake.respond = ({ api }) => (api === 'anthropic' ? createQuotaError() : { text: 'Short.' });
  expect(await agent.send({ text: 'Next.' })).toMatchObject({ ending: 'end_turn' });
  expect(fake.requests.findLast(({ api }) => api === 'anthropic').text).toContain('Write a summary');
  expect(agent.log.getEventsByType('summary')).toHaveLength(1);
}, 60_000);

test('a subscription adds tools with `additional_tools`, and needs a new prefix for another effort', async () => {
  const { agent, fake, directory } = await startSubscription({ label: 'Weekly', usedFraction: 0 });
  await agent.send({ text: 'First.' });
  writeFileSync(join(directory, '.mcp.json'), JSON.stringify({ mcpServers: { one: defineFaultyServer() } }));
  await agent.send({ text: 'Second.' });
  expect(fake.requests.at(-1).extendsPrevious).toBe(true);
  expect(fake.requests.at(-1).body.input.at(-1)).toMatchObject({ type: 'additional_tools', role: 'developer' });
  await agent.selectModel('chatgpt/gpt-6.2-sol', 'high');
  await agent.send({ text: 'Third.' });
  expect(fake.requests.at(-1).body.reasoning.effort).toBe('high');
}, 60_000);

test('the turn stops if the fallback model is at its limit too', async () => {
  const { agent, fake } = await startAgent({ settings: { fallbackModel: MODELS.responses } });
  fake.respond = () => createQuotaError();
  expect(await agent.send({ text: 'First.' })).toMatchObject({ ending: 'error', remedy: 'model' });
  expect(fake.requests).toHaveLength(2);
});

test('the flex tier costs half, outlasts the usual retries, and costs full price if it is rejected', async () => {
  const runTurn = async (serviceTier, errors = []) => {
    const { agent, fake, live } = await startAgent({ api: 'responses', settings: { serviceTier } });
    fake.queue(...errors);
    await agent.send({ text: 'First.' });
    return {
      cost: agent.ledger.total.cost,
      tier: fake.requests.at(-1).body.service_tier,
      warnings: listWarnings(live),
    };
  };
  const standard = await runTurn('default');
  const flex = await runTurn(
    'flex',
    Array(9).fill(createError(429, { code: 'resource_unavailable', message: 'Busy' })),
  );
  expect(flex.tier).toBe('flex');
  expect(flex.cost / standard.cost).toBeCloseTo(0.5, 2);
  const rejected = await runTurn('flex', [createError(400, { message: 'Invalid service_tier argument' })]);
  expect(rejected.cost / standard.cost).toBeCloseTo(1, 2);
  expect(rejected.warnings).toEqual([expect.stringContaining('no flex tier')]);
});

test.each(['anthropic', 'responses'])('a sub-agent on %s requests no long-lived cache write', async (api) => {
  const { agent, fake } = await startAgent({ api });
  fake.queue({ calls: [{ name: 'delegate', input: { task: 'Look.' } }] });
  await agent.send({ text: 'First.' });
  const hasLongLifetime = ({ body }) => /"ttl":"1(2?)h"/.test(JSON.stringify(body));
  expect(fake.requests.map(hasLongLifetime)).toEqual([true, false, true]);
  expect(fake.requests[1].usage.cacheWrite).toBeGreaterThan(0);
});

test('a gateway that names no rejected field gets none of the first-party ones, with one warning', async () => {
  const { agent, fake, live } = await startAgent({ fake: { opaqueGateway: true } });
  for (const text of ['First.', 'Second.']) expect(await agent.send({ text })).toMatchObject({ ending: 'end_turn' });
  expect(fake.requests.map(({ rejected }) => Boolean(rejected))).toEqual([true, true, false, false]);
  expect(listWarnings(live)).toEqual([expect.stringContaining('web search')]);
});

test("Copilot's usage part yields disjoint counts and its own cost, and an invalid part yields none", () => {
  const part = {
    prompt_tokens: 1000,
    completion_tokens: 10,
    prompt_tokens_details: {
      cached_tokens: 600,
      cache_creation_input_tokens: 300,
      anthropic_cache_creation: { ephemeral_1h_input_tokens: 50 },
    },
    copilot_usage: { total_nano_aiu: 2e9 },
  };
  expect(parseUsagePart(Buffer.from(JSON.stringify(part)))).toMatchObject({
    input: 100,
    cacheRead: 600,
    cacheWrite: 250,
    cacheWriteLong: 50,
    reportedCost: 0.02,
  });
  for (const text of ['{', '{"prompt_tokens":-1}']) expect(parseUsagePart(Buffer.from(text))).toBeUndefined();
});
