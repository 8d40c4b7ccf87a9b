import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { createAgent } from '../../extension/agent/agent';
import { openSession, getToolResultsDirectory } from '../../extension/session/store';
import { MODELS, startAgent } from '../support/agent';
import {
  createCallReply,
  getEventsByType,
  generateFileContent,
  getLastRequestText,
  countOccurrences,
  getRejections,
} from '../support/scripted-replies';

const pendingForever = new Promise(() => {});
const noDelayHeaders = { 'retry-after': '0' };

describe.each(['anthropic', 'responses', 'chat'] as const)('a turn over %s', (api) => {
  it('streams thinking, runs calls concurrently, and sends their results in call order', async () => {
    const { agent, fake, live } = await startAgent({ api, files: { 'a.txt': 'alpha', 'b.txt': 'beta' } });
    const calls = ['a.txt', 'b.txt'].map((path) => ({ name: 'read_file', input: { path } }));
    fake.queue({ thinking: 'Both.', calls }, { text: 'They differ.' });

    expect(await agent.send({ text: 'Compare them' })).toEqual({ ending: 'end_turn', text: 'They differ.' });
    expect(getLastRequestText(fake)).toMatch(/alpha[^]*beta/);
    expect(live).toContainEqual({ type: 'delta', channel: 'thinking', text: expect.any(String) });
    expect(fake.requests.map(({ extendsPrevious }) => extendsPrevious)).toEqual([true, true]);
  });

  it('returns an explanatory result for invalid JSON, an unknown tool, invalid arguments and empty output', async () => {
    const { agent, fake } = await startAgent({ api, files: { 'blank.txt': '\n' } });
    fake.queue(
      createCallReply('read_file', '{"path": '),
      createCallReply('teleport', {}),
      createCallReply('read_file', { file: 1 }),
      createCallReply('read_file', { path: 'blank.txt' }),
    );
    await agent.send({ text: 'Go' });

    const texts = getEventsByType(agent, 'tool_result').map(({ text }) => text);
    expect(texts).toEqual(
      [/not valid JSON/, /no tool named "teleport"/, /Bad arguments[^]*path/, /returned nothing/].map((pattern) =>
        expect.stringMatching(pattern),
      ),
    );
    expect(getRejections(fake)).toEqual([]);
  });

  it('reports a truncated reply, runs none of its calls, and does not retry', async () => {
    const { agent, fake, directory } = await startAgent({ api });
    fake.queue(createCallReply('write_file', { path: 'a.txt', content: 'half' }, { stop: 'length' }));

    expect(await agent.send({ text: 'Write' })).toMatchObject({
      ending: 'max_tokens',
      message: expect.stringContaining('cut off'),
    });
    expect(fake.requests).toHaveLength(1);
    expect(existsSync(join(directory, 'a.txt'))).toBe(false);
    expect((await agent.send({ text: 'Go on' })).ending).toBe('end_turn');
  });

  it('reports each retry after a rate limit, an overload and a broken stream', async () => {
    const { agent, fake, live } = await startAgent({ api });
    const attempts = new Set();
    agent.subscribe(() => agent.activity.state === 'retrying' && attempts.add(agent.activity.attempt));
    fake.queue(
      { text: 'Hal', breakMidway: true },
      { error: { status: 429, headers: noDelayHeaders } },
      { error: { status: 503, headers: noDelayHeaders } },
      { text: 'Whole.' },
    );

    expect((await agent.send({ text: 'Go' })).text).toBe('Whole.');
    expect([...attempts]).toEqual([2, 3, 4]);
    expect(live).toContainEqual({ type: 'discard' });
    expect(getEventsByType(agent, 'reply')).toHaveLength(1);
    expect(getEventsByType(agent, 'usage').map(({ incomplete }) => incomplete)).toEqual([true, undefined]);
  });

  it('keeps the partial reply of a cancelled turn, and resumes from it', async () => {
    const { agent, fake } = await startAgent({ api });
    fake.queue({ text: 'So far', wait: pendingForever });
    const unsubscribe = agent.subscribe((event) => event.type === 'delta' && agent.stop());
    expect((await agent.send({ text: 'Go' })).ending).toBe('cancelled');
    unsubscribe();

    expect((await agent.retry()).ending).toBe('end_turn');
    expect(getLastRequestText(fake)).toMatch(/So[^]*Go on/);
  });

  it('sends the same prefix after a restart, past midnight and a changed AGENTS.md, until /reload', async () => {
    const { agent, fake, directory, restart } = await startAgent({ api, files: { 'AGENTS.md': 'Use tabs.' } });
    await agent.send({ text: 'One' });
    writeFileSync(join(directory, 'AGENTS.md'), 'Use spaces.');
    vi.setSystemTime(Date.now() + 86_400_000);
    onTestFinished(() => void vi.useRealTimers());
    const resumed = restart();
    await resumed.send({ text: 'Two' });
    expect(fake.requests.at(-1)!.extendsPrevious).toBe(true);
    expect(countOccurrences(getLastRequestText(fake), 'Today is')).toBe(2);

    await resumed.reload();
    await resumed.send({ text: 'Three' });
    expect(getLastRequestText(fake)).toContain('Use spaces.');
    expect(getLastRequestText(fake)).not.toContain('Use tabs.');
  });
});

it('does not retry a rejected request', async () => {
  const { agent, fake } = await startAgent();
  // Until a gateway has accepted a request, a rejection is retried without the first-party fields.
  await agent.send({ text: 'First' });
  fake.respond = () => ({ error: { status: 400 } });
  expect((await agent.send({ text: 'Go' })).ending).toBe('error');
  expect(fake.requests).toHaveLength(2);
});

it('warns when the final reply is empty', async () => {
  const { agent, fake, live } = await startAgent();
  fake.queue({ text: '' });
  await agent.send({ text: 'Go' });
  expect(live).toContainEqual({ type: 'warning', text: expect.stringContaining('empty reply') });
});

it('ends the turn when every reply is paused', async () => {
  const { agent } = await startAgent();
  const { provider } = await agent.services.providers.resolve(MODELS.anthropic);
  vi.spyOn(provider, 'stream').mockResolvedValue({ blocks: [], stop: 'pause' });
  expect(await agent.send({ text: 'Go' })).toMatchObject({
    ending: 'error',
    message: expect.stringContaining('unfinished'),
  });
});

it('buffers a reply while the disk is full, runs none of its calls, and saves it when writes succeed', async () => {
  const { agent, fake, directory, live, restart } = await startAgent();
  const write = vi.spyOn(agent.log.file!, 'writeEvent');
  fake.respond = () => {
    write.mockImplementation(() => {
      throw new Error('The disk is full');
    });
    return createCallReply('write_file', { path: 'a.txt', content: 'x' }, { text: 'A dear answer.' });
  };
  expect(await agent.send({ text: 'One' })).toMatchObject({ ending: 'error', text: 'A dear answer.' });
  expect(live).toContainEqual(expect.objectContaining({ type: 'failed', message: 'The disk is full' }));

  write.mockRestore();
  fake.respond = () => ({ text: 'Done.' });
  await agent.send({ text: 'Two' });
  expect(getLastRequestText(fake)).toMatch(/A dear answer[^]*Not run/);
  expect(existsSync(join(directory, 'a.txt'))).toBe(false);
  expect(restart().log.events).toEqual(JSON.parse(JSON.stringify(agent.log.events)));
});

it('deletes only its own spill files when a saved session is resumed without saving', async () => {
  const { agent, fake } = await startAgent({ files: { 'a.txt': generateFileContent('a', 60_000) } });
  const readCall = createCallReply('read_file', { path: 'a.txt' });
  fake.queue(readCall, { text: 'Done.' }, readCall);
  await agent.send({ text: 'One' });
  const unsaved = createAgent(agent.services, openSession(agent.log.id, { save: false }));
  await unsaved.send({ text: 'Two' });
  expect(readdirSync(getToolResultsDirectory(unsaved.log.outputId))).toEqual(['r2.txt']);
  await unsaved.close();
  expect(readdirSync(getToolResultsDirectory(agent.log.id))).toEqual(['r1.txt']);
});

it('keeps the prompt when there is no key, and sends it on retry', async () => {
  const { agent, fake } = await startAgent();
  delete process.env.ANTHROPIC_API_KEY;
  expect(await agent.send({ text: 'My long prompt' })).toMatchObject({ ending: 'error', remedy: 'key' });
  await agent.services.providers.setKey('anthropic', 'a-new-key-0123456789');
  await agent.retry();
  expect(countOccurrences(getLastRequestText(fake), 'My long prompt')).toBe(1);
});

it('retries once with drop_block after a stale thinking error, and sets it on later requests', async () => {
  const { agent, fake } = await startAgent();
  const message =
    'messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation.';
  fake.queue({ error: { status: 400, body: { type: 'error', error: { type: 'invalid_request_error', message } } } });
  await agent.send({ text: 'One' });
  await agent.send({ text: 'Two' });
  expect(fake.requests.map(({ body }) => body.thinking.block_binding?.prefix_mismatch_behavior)).toEqual([
    undefined,
    'drop_block',
    'drop_block',
  ]);
});

it('keeps the history when the provider changes during a session', async () => {
  const { agent, fake } = await startAgent({ files: { 'a.txt': 'alpha' } });
  fake.queue(createCallReply('read_file', { path: 'a.txt' }, { thinking: 'Private.' }));
  await agent.send({ text: 'One' });
  await agent.selectModel(MODELS.responses, 'high');
  await agent.send({ text: 'Two' });

  expect(fake.requests.at(-1)).toMatchObject({
    api: 'responses',
    body: { reasoning: { effort: 'high' } },
    text: expect.stringContaining('alpha'),
  });
  expect(getLastRequestText(fake)).not.toContain('Private.');
});

it('resends thinking to a model that requires it, after a turn on another model', async () => {
  const { agent, fake } = await startAgent({ settings: { model: 'gateway/deepseek-chat' } });
  fake.queue(createCallReply('list_files', {}, { thinking: 'Private.' }));
  for (const model of ['gateway/deepseek-chat', MODELS.anthropic, 'gateway/deepseek-chat']) {
    await agent.selectModel(model);
    await agent.send({ text: 'Go' });
  }
  expect(fake.requests.map(({ text }) => text.includes('Private.'))).toEqual([false, true, false, true]);
  expect(getRejections(fake)).toEqual([]);
});

describe('a message sent during a turn', () => {
  it('does not answer an approval, and is sent at the next step with the reason for the denial', async () => {
    const { agent, fake, directory } = await startAgent({ interactive: true });
    fake.queue(createCallReply('write_file', { path: 'a.txt', content: 'x' }));
    const turn = agent.send({ text: 'Write' });
    await vi.waitUntil(() => agent.activity.state === 'approval', 20_000);
    void agent.send({ text: 'yes' });
    expect(agent.approvals.pending).toHaveLength(1);
    await agent.approvals.answer(agent.approvals.pending[0]!.id, { allow: false, reason: 'Wrong folder' });
    await turn;

    expect(existsSync(join(directory, 'a.txt'))).toBe(false);
    expect(getLastRequestText(fake)).toMatch(/Wrong folder[^]*yes/);
    expect(agent.conversation.turns).toBe(1);
  });

  it('starts a new turn if no step follows, and is returned if the turn is stopped', async () => {
    const { agent, fake, live } = await startAgent();
    fake.respond = () => {
      if (fake.requests.length === 1) void agent.send({ text: 'Second' });
      if (fake.requests.length === 2) void (agent.send({ text: 'Third' }), agent.stop());
      return { text: 'Fine.' };
    };
    expect((await agent.send({ text: 'First' })).ending).toBe('cancelled');
    expect(getEventsByType(agent, 'user').map(({ text }) => text)).toEqual(['First', 'Second']);
    expect(live).toContainEqual({ type: 'returned', prompts: [{ text: 'Third' }] });
  });
});

it('toggles plan mode without invalidating the cache, and denies edits in it', async () => {
  const { agent, fake, directory } = await startAgent({ files: { 'a.txt': 'alpha' } });
  await agent.send({ text: 'One' });
  agent.setPlanMode(true);
  fake.queue(createCallReply('edit_file', { path: 'a.txt', old_text: 'alpha', new_text: 'beta' }));
  await agent.send({ text: 'Two' });

  expect(readFileSync(join(directory, 'a.txt'), 'utf8')).toBe('alpha');
  expect(getLastRequestText(fake)).toContain('Plan mode is on');
  expect(fake.requests.every(({ extendsPrevious }) => extendsPrevious)).toBe(true);
});

it("sends a directory's AGENTS.md once, when a tool first accesses the directory", async () => {
  const { agent, fake } = await startAgent({
    files: { 'lib/AGENTS.md': 'No globals here.', 'lib/a.txt': 'a', 'lib/b.txt': 'b' },
  });
  fake.queue(createCallReply('read_file', { path: 'lib/a.txt' }), createCallReply('read_file', { path: 'lib/b.txt' }));
  await agent.send({ text: 'Read' });
  expect(fake.requests.map(({ text }) => countOccurrences(text, 'No globals here.'))).toEqual([0, 1, 1]);
});

it('redacts provider keys in prompts, attachments, instructions and results', async () => {
  const { agent, fake, directory } = await startAgent();
  const key = process.env.ANTHROPIC_API_KEY!;
  writeFileSync(join(directory, 'notes.txt'), key);
  writeFileSync(join(directory, 'AGENTS.md'), `Deploy with ${key}`);
  fake.queue(createCallReply('read_file', { path: 'notes.txt' }));
  await agent.send({ text: `Is ${key} valid?`, attachments: [{ type: 'text', label: 'terminal', text: key }] });
  expect(JSON.stringify([agent.log.events, fake.requests.map(({ body }) => body)])).not.toContain(key);
});

it('sends at most 3,000 tokens in the first request of an empty project', async () => {
  const { agent, fake } = await startAgent();
  await agent.send({ text: 'Hello' });
  expect(fake.requests[0]!.tokens).toBeLessThanOrEqual(3000);
});
