import { describe, expect, it, vi } from 'vitest';
import type { FakeReply } from '../fake-provider';
import { MODELS, startAgent } from '../support/agent';
import {
  isSummaryRequest,
  createCallReply,
  getEventsByType,
  getLastRequestText,
  generateFiles,
  countOccurrences,
  createRange,
  createReadReply,
  runReadingTurn,
  getRejections,
  scriptReplies,
} from '../support/scripted-replies';

const RULE = 'Never touch the "legacy" folder.\nNot even its tests.';
const files = { ...generateFiles(60, 9000), 'AGENTS.md': 'Indent with tabs.' };

/** Creates an uncompacted session of about 50k tokens. */
async function startLongSession(options: Parameters<typeof startAgent>[0] = {}) {
  const session = await startAgent({ files, ...options, settings: { foldEarly: false, ...options.settings } });
  await runReadingTurn(session.agent, session.fake, RULE, createRange(0, 16));
  return session;
}

describe('/compact', () => {
  it.each(['anthropic', 'responses', 'chat'] as const)(
    'requests the summary from the warm cache over %s, and retains the tail verbatim',
    async (api) => {
      const { agent, fake } = await startLongSession({ api });
      const outcome = await agent.compact('the failing tests');
      const summaryRequest = fake.requests.at(-1)!;
      expect(summaryRequest).toMatchObject({
        extendsPrevious: true,
        text: expect.stringContaining('the failing tests'),
      });
      expect(summaryRequest.usage.cacheRead).toBeGreaterThan(summaryRequest.tokens * 0.95);
      expect(outcome.done && outcome.event.tokensAfter < outcome.event.tokensBefore).toBe(true);

      await agent.send({ text: 'Next' });
      expect(getLastRequestText(fake)).toContain('SUMMARY of the work.');
      expect(getLastRequestText(fake)).not.toContain('f0 line 75 ');
      for (const number of createRange(7, 16)) expect(getLastRequestText(fake)).toContain(`f${number} line 75 `);
      expect(getRejections(fake)).toEqual([]);
      expect(agent.ledger).toMatchObject({ turns: 2, total: { requests: fake.requests.length } });
    },
  );

  it('retains the thinking budget so that the cache stays valid', async () => {
    const { agent, fake } = await startLongSession({
      settings: { model: 'anthropic/claude-haiku-4-5', effort: 'high' },
    });
    await agent.compact();
    const [step, summaryRequest] = fake.requests.slice(-2);
    expect(summaryRequest!.body.max_tokens).toBeLessThan(step!.body.max_tokens);
    expect(summaryRequest!.usage.cacheRead).toBeGreaterThan(summaryRequest!.tokens * 0.95);
  });

  it('reports an estimated token count after a summary, and a measured one after the next reply', async () => {
    const { agent, fake } = await startLongSession();
    const before = (await agent.getContextStatus()).contextUsage;
    expect(before).toMatchObject({
      estimated: false,
      tokens: fake.requests.at(-1)!.tokens + fake.requests.at(-1)!.usage.output,
    });
    await agent.compact();
    const after = (await agent.getContextStatus()).contextUsage;
    expect(after.estimated).toBe(true);
    expect(after.tokens).toBeLessThan(before.tokens * 0.75);

    await agent.send({ text: 'Next' });
    expect((await agent.getContextStatus()).contextUsage.estimated).toBe(false);
    expect(fake.requests.at(-1)!.tokens / after.tokens).toBeCloseTo(1, 1);
  });

  it('makes no request for a short history', async () => {
    const { agent, fake } = await startAgent();
    await agent.send({ text: 'Hello' });
    expect(await agent.compact()).toMatchObject({ done: false, why: 'short' });
    expect(fake.requests).toHaveLength(1);
  });

  it.each<[string, FakeReply]>([
    ['empty', { text: '' }],
    ['tool call', createCallReply('shell', { command: 'touch ran' }, { text: 'Let me look.' })],
    ['refused', { text: 'No.', stop: 'refusal' }],
    ['cut off', { text: 'Half a summ', stop: 'length' }],
    ['no smaller', { text: 'word '.repeat(6500) }],
  ])('changes nothing when the summary is %s', async (cause, reply) => {
    const { agent, fake } = await startLongSession({ settings: { keepRecentTokens: 40_000 } });
    const { items } = agent.conversation;
    scriptReplies(fake, [], reply);
    expect(await agent.compact()).toMatchObject({
      done: false,
      why: 'failed',
      message: expect.stringContaining(cause),
    });
    expect(agent.conversation.items).toBe(items);
    expect(getEventsByType(agent, 'tool_start')).toHaveLength(16);
  });

  it('retries with less detail after each overflow, then fails', async () => {
    const { agent, fake } = await startLongSession();
    const sent = fake.requests.length;
    const error = { type: 'invalid_request_error', message: 'prompt is too long: 1000001 tokens > 1000000 maximum' };
    scriptReplies(fake, [], { error: { status: 400, body: { type: 'error', error } } });
    expect(await agent.compact()).toMatchObject({ done: false, message: expect.stringContaining('does not fit') });

    const sizes = fake.requests.slice(sent).map(({ tokens }) => tokens);
    expect(sizes.length).toBeGreaterThan(2);
    expect(sizes).toEqual([...new Set(sizes)].sort((a, b) => b - a));
    expect(agent.conversation.compactions).toEqual([]);
  });

  it('sends queued prompts afterwards, or returns them when cancelled', async () => {
    const { agent, fake, live } = await startLongSession();
    fake.respond = () => (void agent.send({ text: 'Typed first' }), agent.stop(), { text: 'Unused.' });
    expect(await agent.compact()).toMatchObject({ why: 'cancelled' });
    expect(live).toContainEqual({ type: 'returned', prompts: [{ text: 'Typed first' }] });

    scriptReplies(fake, []);
    const [outcome] = await Promise.all([agent.compact(), agent.send({ text: 'Typed second' })]);
    expect(outcome.done).toBe(true);
    expect(getLastRequestText(fake)).toMatch(/SUMMARY[^]*Typed second/);
  });

  it('can be edited, and undone without losing later turns', async () => {
    const { agent, fake } = await startLongSession();
    await agent.compact();
    const [{ id }] = getEventsByType(agent, 'summary');
    agent.editSummary(id, 'My own words.');
    await runReadingTurn(agent, fake, 'Since', [20]);
    expect(getLastRequestText(fake)).toContain('My own words.');
    expect(getLastRequestText(fake)).not.toContain('SUMMARY');

    agent.undoCompaction(id);
    await agent.send({ text: 'Next' });
    expect(getLastRequestText(fake)).toMatch(/f0 line 75 [^]*f20 line 75 /);
    expect(getLastRequestText(fake)).not.toContain('My own words.');
    expect(getRejections(fake)).toEqual([]);
  });
});

describe('content retained across summaries', () => {
  it('sends rules, instruction files, pins and the plan verbatim and once after three summaries', async () => {
    const { agent, fake } = await startLongSession();
    agent.pin('Ship on Friday.');
    agent.pin(RULE, getEventsByType(agent, 'user')[0].id);
    agent.pin('Passing thought.');
    scriptReplies(fake, [createCallReply('write_plan', { items: [{ text: 'Port the parser', status: 'active' }] })]);
    await agent.send({ text: 'Always run the linter.' });
    agent.unpin(getEventsByType(agent, 'pin')[2].id);
    for (const round of [1, 2, 3]) {
      await runReadingTurn(agent, fake, `Round ${round}`, createRange(round * 14, round * 14 + 14));
      expect((await agent.compact()).done).toBe(true);
    }
    expect(getLastRequestText(fake)).toContain('SUMMARY');

    await agent.send({ text: 'Last' });
    const kept = [
      RULE,
      'Indent with tabs.',
      'Ship on Friday.',
      'Always run the linter.',
      'Port the parser',
      'Round 1',
      'SUMMARY',
    ];
    expect(kept.map((text) => countOccurrences(getLastRequestText(fake), text))).toEqual(kept.map(() => 1));
    expect(getLastRequestText(fake)).not.toContain('Passing thought.');
  });

  it('marks a finished task as history and the running one as current', async () => {
    const { agent, fake } = await startAgent({ files, settings: { foldEarly: false, autoCompactWindow: 50_000 } });
    await agent.send({ text: 'Task A' });
    scriptReplies(
      fake,
      createRange(0, 16).map((number) => createReadReply(number, { text: 'Prose that no trim can cut. '.repeat(150) })),
    );
    await agent.send({ text: 'Task B' });
    expect(getLastRequestText(fake)).toMatch(
      /history, not a request[^]*Task A"""\nThe request that was still in progress when this was written:\nUser: """Task B/,
    );
    expect(countOccurrences(getLastRequestText(fake), 'still in progress when')).toBe(1);
  });

  it('removes the middle of a paste, which its handle returns', async () => {
    const { agent, fake } = await startLongSession({ settings: { autoCompactWindow: 100_000 } });
    await agent.send({ text: `A pasted log. ${'noise '.repeat(3000)}NEEDLE ${'noise '.repeat(3000)}` });
    await runReadingTurn(agent, fake, 'More', createRange(20, 32));
    await agent.compact();
    expect(getEventsByType(agent, 'summary').at(-1)!.displacedMessages).toBe(1);

    scriptReplies(fake, [createCallReply('read_tool_result', { handle: `m${getEventsByType(agent, 'user')[1].id}` })]);
    await agent.send({ text: 'Next' });
    expect(fake.requests.at(-2)!.text).toContain(RULE);
    expect(fake.requests.slice(-2).map(({ text }) => text.includes('NEEDLE'))).toEqual([false, true]);
  });

  it('sends after a restart exactly what it would have sent without one', async () => {
    const { agent, fake, restart } = await startLongSession();
    await agent.compact();
    const point = agent.log.events.at(-1)!.id;
    await agent.send({ text: 'Next' });
    const resumed = restart();
    resumed.setHead(point);
    await resumed.send({ text: 'Next' });
    expect(fake.requests.at(-1)!.body).toEqual(fake.requests.at(-2)!.body);
  });
});

describe('automatic compaction', () => {
  const cappedSettings = { foldEarly: false, autoCompactWindow: 100_000 };

  it('trims inside a turn, with no summary and no second compaction, when that frees enough', async () => {
    const { agent, fake } = await startAgent({ files, settings: cappedSettings });
    await runReadingTurn(agent, fake, 'Read', createRange(0, 28));
    expect(agent.conversation.compactions.map(({ type }) => type)).toEqual(['trim']);
    expect(getLastRequestText(fake)).toMatch(/f0 line 1 [^]*handle r1[^]*f0 line 150 /);
    expect(getLastRequestText(fake)).not.toContain('f0 line 75 ');
    expect(getLastRequestText(fake)).toContain('f27 line 75 ');
    expect(Math.max(...fake.requests.map(({ tokens }) => tokens))).toBeLessThan(80_500);
  });

  it("applies a new cap from the running turn's next request", async () => {
    const { agent, fake, host } = await startLongSession();
    fake.queue(createReadReply(20));
    agent.log.subscribe(({ type }) => type === 'tool_result' && void host.settings.set('autoCompactWindow', 50_000));
    await agent.send({ text: 'More' });
    expect(fake.requests.slice(-3).some(({ tokens }) => tokens > 50_000)).toBe(true);
    expect(fake.requests.at(-1)!.tokens).toBeLessThan(40_000);
  });

  it('records the window from an overflow error, compacts and retries once', async () => {
    const { agent, fake } = await startAgent({ files, fake: { window: 30_000 } });
    expect((await runReadingTurn(agent, fake, 'Read', createRange(0, 20))).ending).toBe('end_turn');
    expect(getRejections(fake)).toHaveLength(1);
    expect((await agent.getContextStatus()).limits).toMatchObject({ window: 30_000, windowKnown: true });
  });

  it('stops at the second overflow of one step', async () => {
    const { agent, fake } = await startLongSession();
    const sent = fake.requests.length;
    const error = { type: 'invalid_request_error', message: 'prompt is too long: 1000001 tokens > 1000000 maximum' };
    scriptReplies(
      fake,
      createRange(0, 9).map(() => ({ error: { status: 400, body: { type: 'error', error } } })),
    );
    expect((await agent.send({ text: 'Next' })).message).toContain('compacted once');
    expect(fake.requests.slice(sent).filter((request) => !isSummaryRequest(request))).toHaveLength(2);
  });

  it('offers /compact on an overflow when it is off', async () => {
    const { agent, fake } = await startAgent({ files, fake: { window: 30_000 }, settings: { autoCompact: false } });
    expect(await runReadingTurn(agent, fake, 'Read', createRange(0, 20))).toMatchObject({
      ending: 'error',
      remedy: 'compact',
    });
    expect(agent.conversation.compactions).toEqual([]);
    scriptReplies(fake, []);
    expect((await agent.compact()).done).toBe(true);
    expect((await agent.retry()).ending).toBe('end_turn');
  });

  it('summarises in chunks, before any rejection, after a switch to a much smaller model', async () => {
    const { agent, fake, host } = await startAgent({ files, settings: { foldEarly: false } });
    scriptReplies(
      fake,
      createRange(0, 30).map((number) => createReadReply(number, { text: `Finding ${number}. `.repeat(400) })),
    );
    await agent.send({ text: RULE });
    const sent = fake.requests.length;
    await host.settings.set('providers', {
      gateway: { baseUrl: `${fake.url}/v1`, models: { small: { contextWindow: 16_384 } } },
    });
    await agent.selectModel('gateway/small');

    expect((await agent.send({ text: 'Next' })).ending).toBe('end_turn');
    const later = fake.requests.slice(sent);
    expect(later.filter(isSummaryRequest).length).toBeGreaterThan(2);
    expect(later.filter(isSummaryRequest).at(-1)!.text).toContain('SUMMARY');
    expect(Math.max(...later.map(({ tokens }) => tokens))).toBeLessThan(16_384);
    expect(getLastRequestText(fake)).toContain(RULE);
  });

  it('trims the last results, keeping them paired with their calls, when they exceed the limit', async () => {
    const { agent, fake } = await startAgent({ files, settings: { contextWindow: 30_000 }, fake: { window: 30_000 } });
    scriptReplies(fake, [{ calls: createRange(0, 14).flatMap((number) => createReadReply(number).calls!) }]);
    expect((await agent.send({ text: 'Read all' })).ending).toBe('end_turn');
    expect(getRejections(fake)).toEqual([]);
    for (const number of createRange(0, 14)) expect(getLastRequestText(fake)).toContain(`f${number} line 1 `);
  });

  it('stops with the cause when the model repeatedly reads files that do not fit together', async () => {
    const { agent, fake } = await startAgent({ api: 'chat', files, settings: { contextWindow: 16_384 } });
    scriptReplies(
      fake,
      createRange(0, 300).map((step) => createReadReply(step % 6)),
    );
    expect(await agent.send({ text: 'Compare' })).toMatchObject({
      ending: 'error',
      message: expect.stringContaining('keeps reading'),
    });
    expect(fake.requests.length).toBeLessThan(40);
  });

  it('completes a turn that reads 50 files in a 16k window', async () => {
    const { agent, fake } = await startAgent({
      api: 'chat',
      files,
      settings: { contextWindow: 16_384 },
      fake: { window: 16_384 },
    });
    expect((await runReadingTurn(agent, fake, RULE, createRange(0, 50))).ending).toBe('end_turn');
    expect(getRejections(fake)).toEqual([]);
    expect(countOccurrences(getLastRequestText(fake), RULE)).toBe(1);
  });

  it('reports a prompt that exceeds the limit, and sends no request', async () => {
    const { agent, fake } = await startAgent({ settings: { contextWindow: 16_384 } });
    expect(await agent.send({ text: 'word '.repeat(20_000) })).toMatchObject({
      ending: 'error',
      message: expect.stringContaining('No room'),
    });
    expect(fake.requests).toEqual([]);
    expect((await agent.send({ text: 'Something shorter' })).ending).toBe('end_turn');
  });
});

describe('images', () => {
  const image = {
    mediaType: 'image/png',
    data: 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  } as const;
  const screenshot = { text: 'Look', attachments: [{ type: 'image', label: 'shot.png', image } as const] };
  const countImages = (body: unknown) => countOccurrences(JSON.stringify(body), image.data);

  it('sends at most 20 of 30 images', async () => {
    const { agent, fake } = await startAgent({ settings: { foldEarly: false } });
    for (let sent = 0; sent < 30; sent++) await agent.send(screenshot);
    expect(Math.max(...fake.requests.map(({ body }) => countImages(body)))).toBe(20);
    expect(getLastRequestText(fake)).toContain('have left the context');
  });

  it('omits images for a text-only model, and restores them for a model that accepts them', async () => {
    const { agent, fake } = await startAgent();
    const { provider, model: visionModel } = await agent.services.providers.resolve('gateway/blind');
    vi.spyOn(provider, 'describe').mockResolvedValue({ ...visionModel, images: false });
    await agent.send(screenshot);
    for (const model of ['gateway/blind', MODELS.anthropic]) {
      await agent.selectModel(model);
      await agent.send({ text: 'And now?' });
    }
    expect(fake.requests.map(({ body }) => countImages(body))).toEqual([1, 0, 1]);
    expect(getLastRequestText(fake)).not.toContain('left out');
  });

  it('retries without an image that the provider rejects', async () => {
    const { agent, fake } = await startAgent();
    const error = { type: 'invalid_request_error', message: 'image exceeds 5 MB maximum' };
    fake.respond = ({ body }) =>
      countImages(body) ? { error: { status: 400, body: { type: 'error', error } } } : { text: 'Fine.' };
    expect((await agent.send(screenshot)).text).toBe('Fine.');

    fake.respond = () => ({ error: { status: 400, body: { type: 'error', error } } });
    expect((await agent.send(screenshot)).ending).toBe('error');
    expect(fake.requests).toHaveLength(4);
  });
});
