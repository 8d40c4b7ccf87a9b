// Each test puts a session in a state where no request can succeed, and checks the automatic or offered recovery.
import { describe, expect, it } from 'vitest';
import { reducePrefix } from '../../extension/compaction/prefix-reduction';
import { setLogSink } from '../../extension/base/logger';
import { startAgent } from '../support/agent';
import {
  isSummaryRequest,
  createCallReply,
  getEventsByType,
  generateFileContent,
  getLastRequestText,
  generateFiles,
  createRange,
  createReadReply,
  getRejections,
  scriptReplies,
} from '../support/scripted-replies';

const files = generateFiles(30, 6000);
const createVerboseSteps = (count: number) =>
  createRange(0, count).map((index) => createReadReply(index, { text: `Finding ${index}. `.repeat(300) }));
const startWithWindow = (window: number, extraFiles = {}) =>
  startAgent({
    api: 'chat',
    files: { ...files, ...extraFiles },
    settings: { contextWindow: window },
    fake: { window },
  });

function rejectMatchingRequests(fake, pattern: RegExp, error = { status: 400 } as object) {
  const { respond } = fake;
  fake.respond = (request) => (pattern.test(request.text) ? { error } : respond(request));
}

describe('summary failures', () => {
  it('retries with a higher output limit when thinking truncates the summary', async () => {
    const { agent, fake } = await startWithWindow(16_384);
    const steps = createVerboseSteps(12);
    fake.respond = (request) => {
      if (!isSummaryRequest(request)) return steps.shift() ?? { text: 'Done.' };
      const maxTokens = request.body.max_tokens ?? request.body.max_completion_tokens;
      return maxTokens < 3500 ? { thinking: 'Thinking.', stop: 'length' } : { text: 'SUMMARY' };
    };
    expect((await agent.send({ text: 'Read' })).ending).toBe('end_turn');
    expect(getLastRequestText(fake)).toContain('"""SUMMARY"""');
    expect(getRejections(fake)).toEqual([]);
  });

  it.each([
    ['truncated', { text: 'Half', stop: 'length' }],
    ['empty', { text: '' }],
    ['refused', { text: 'No.', stop: 'refusal' }],
    ['a tool call', createReadReply(0)],
    ['rejected', { error: { status: 400 } }],
    ['too long', { text: 'word '.repeat(9000) }],
  ])('lists the latest steps when every summary is %s', async (_, summary) => {
    const { agent, fake, live } = await startWithWindow(16_384);
    const logEntries: string[] = [];
    setLogSink((_level, entry) => logEntries.push(entry));
    scriptReplies(fake, createVerboseSteps(12), summary);
    const outcome = await agent.send({ text: 'The task' }).finally(() => setLogSink(undefined));
    expect(outcome.ending).toBe('end_turn');
    expect(getLastRequestText(fake)).toMatch(/No summary could be written[^]*\[r\d+\][^]*The task/);
    expect(live).toContainEqual({ type: 'warning', text: expect.stringContaining('list of the latest steps') });
    expect(logEntries.join('\n')).toMatch(/Compaction applied .*type=summary .*tokensBefore=\d+ tokensAfter=\d+/);
    expect(getRejections(fake)).toEqual([]);
  });
});

describe('content larger than the window', () => {
  it('evicts the least recently used nested instructions, and reloads them on the next access', async () => {
    const nested = createRange(0, 16).flatMap((index) => [
      [`d${index}/AGENTS.md`, generateFileContent(`rule${index}`, 6000)],
      [`d${index}/a.txt`, 'text'],
    ]);
    const { agent, fake } = await startWithWindow(32_768, Object.fromEntries(nested));
    const readIn = (index: number) => createCallReply('read_file', { path: `d${index}/a.txt` });
    scriptReplies(
      fake,
      createRange(0, 16).flatMap((index) => (index % 3 ? [readIn(index)] : [readIn(index), readIn(0)])),
    );
    expect((await agent.send({ text: 'Read' })).ending).toBe('end_turn');
    expect(getLastRequestText(fake)).toMatch(/d1.AGENTS.md.{1,2} left the context/);
    expect(getLastRequestText(fake)).not.toContain('rule1 line 50');
    expect(getEventsByType(agent, 'note').filter(({ text }) => text.includes('rule0 line'))).toHaveLength(1);
    expect(getLastRequestText(fake)).toMatch(/rule0 line 50[^]*rule15 line 50/);

    scriptReplies(fake, [readIn(1)]);
    await agent.send({ text: 'Again' });
    expect(getLastRequestText(fake)).toContain('rule1 line 50');
    expect(getRejections(fake)).toEqual([]);
  });

  it.each([
    ['nested instruction file', 'd/AGENTS.md', createCallReply('list_files', { path: 'd' })],
    ['skill', '.claude/skills/big/SKILL.md', createCallReply('use_skill', { name: 'big' })],
  ])('replaces an oversized %s with its path', async (_, path, step) => {
    const { agent, fake } = await startWithWindow(16_384, { [path]: generateFileContent('rule', 60_000) });
    scriptReplies(fake, [step]);
    expect((await agent.send({ text: 'Go' })).ending).toBe('end_turn');
    expect(getLastRequestText(fake)).toMatch(/(AGENTS|SKILL).md.{1,2} left the context/);
  });

  it('truncates an oversized root instruction file once, and restores it in a larger window', async () => {
    const { agent, fake, host, live } = await startAgent({
      files: { ...files, 'AGENTS.md': generateFileContent('rule', 90_000) },
      settings: { contextWindow: 16_384, maxOutputTokens: 2000 },
    });
    scriptReplies(fake, [createReadReply(0), createReadReply(1)]);
    expect((await agent.send({ text: 'Go' })).ending).toBe('end_turn');
    expect(getLastRequestText(fake)).toMatch(/rule line 1 [^]*The rest does not fit/);
    expect(getEventsByType(agent, 'prefix')).toHaveLength(1);
    expect(live).toContainEqual({ type: 'warning', text: expect.stringContaining('AGENTS.md was truncated') });

    await host.settings.set('contextWindow', 200_000);
    await agent.send({ text: 'Again' });
    expect(getLastRequestText(fake)).toContain('rule line 1500');
  });

  it('omits the largest MCP tools from an oversized tool list', async () => {
    const { agent } = await startWithWindow(16_384);
    const tools = [100, 100, 60_000].map((chars, index) => ({
      name: `mcp_s_${index}`,
      description: 'x'.repeat(chars),
    }));
    const { limits } = await agent.getContextStatus();
    const { prefix, warning } = reducePrefix({ sections: [], tools }, { conversation: agent.conversation, limits });
    expect(prefix).toMatchObject({ tools: tools.slice(0, 2), reduction: { omittedTools: ['mcp_s_2'] } });
    expect(warning).toContain('mcp_s_2');
  });

  it.each([
    ['reports its window', undefined],
    ['reports no window', { status: 413 }],
  ])('reduces the prefix when a server with a smaller window %s', async (_, error) => {
    const { agent, fake } = await startAgent({
      api: 'chat',
      files: { 'AGENTS.md': generateFileContent('rule', 90_000) },
      fake: error ? {} : { window: 12_000 },
    });
    fake.respond = ({ tokens }) => (tokens > 12_000 ? { error } : { text: 'Done.' });
    expect(await agent.send({ text: 'Go' })).toEqual({ ending: 'end_turn', text: 'Done.' });
  });

  it('shortens an oversized pin', async () => {
    const { agent, fake } = await startWithWindow(16_384);
    agent.pin(generateFileContent('pin', 90_000));
    expect((await agent.send({ text: 'Go' })).ending).toBe('end_turn');
    expect(getLastRequestText(fake)).toMatch(/pin line 1 [^]*handle m\d+[^]*pin line 1500/);
  });

  it.each([false, true])('offers /compact for an oversized prompt (pinned: %s)', async (isPinned) => {
    const { agent, fake } = await startWithWindow(16_384);
    const text = generateFileContent('prompt', 90_000);
    expect(await agent.send({ text })).toMatchObject({
      remedy: 'compact',
      message: expect.stringContaining('/compact'),
    });
    if (isPinned) agent.pin(text, getEventsByType(agent, 'user')[0].id);
    scriptReplies(fake, []);
    expect((await agent.compact()).done).toBe(true);
    expect((await agent.retry()).ending).toBe('end_turn');
    expect(getLastRequestText(fake)).toMatch(/prompt line 1 [^]*prompt line 1500/);
    expect(getRejections(fake)).toEqual([]);
  });
});

describe('a persistent rejection', () => {
  const INVALID = 'INVALID_CONTENT';
  const extraFiles = { 'bad.txt': INVALID, 'd/AGENTS.md': INVALID };

  it.each([
    ['tool result', { steps: [createCallReply('read_file', { path: 'bad.txt' })] }],
    ['reply', { steps: [createReadReply(0, { text: INVALID })] }],
    ['call argument', { steps: [createCallReply('read_file', { path: INVALID })] }],
    ['nested instruction file', { steps: [createCallReply('list_files', { path: 'd' })] }],
    ['plan', { steps: [createCallReply('write_plan', { items: [{ text: INVALID, status: 'active' }] })] }],
    ['prompt', { text: INVALID }],
    ['pin', { pin: INVALID }],
  ])('caused by a %s ends after one /compact', async (_, { steps = [], text = 'Go', pin }) => {
    const { agent, fake, restart } = await startAgent({ files: { ...files, ...extraFiles } });
    scriptReplies(fake, [{ text: 'Noted.' }, ...steps]);
    rejectMatchingRequests(fake, new RegExp(INVALID));
    await agent.send({ text: 'Use pnpm.' });
    if (pin) agent.pin(pin);
    expect(await agent.send({ text })).toMatchObject({
      remedy: 'compact',
      message: expect.stringContaining('/compact'),
    });

    const resumed = restart();
    expect((await resumed.compact()).done).toBe(true);
    expect((await resumed.send({ text: 'Next' })).ending).toBe('end_turn');
    expect(getLastRequestText(fake)).toMatch(/Use pnpm[^]*Next/);
    expect(getRejections(fake)).toEqual([]);
  });

  it('is offered /compact when a server error repeats in a second turn', async () => {
    const { agent, fake } = await startAgent({ files: extraFiles });
    scriptReplies(fake, [createCallReply('read_file', { path: 'bad.txt' })]);
    rejectMatchingRequests(fake, new RegExp(INVALID), { status: 500, headers: { 'retry-after-ms': '1' } });
    expect((await agent.send({ text: 'Go' })).remedy).toBe('retry');
    expect((await agent.retry()).remedy).toBe('compact');
    await agent.compact();
    expect((await agent.retry()).ending).toBe('end_turn');
  });

  it('restores the history and offers another model when the history is not the cause', async () => {
    const { agent, fake } = await startAgent({ files });
    scriptReplies(fake, [createReadReply(0)]);
    await agent.send({ text: 'Read' });
    rejectMatchingRequests(fake, /./);
    await agent.send({ text: 'Next' });
    await agent.compact();
    expect(await agent.retry()).toMatchObject({ remedy: 'model', message: expect.stringContaining('/model') });

    scriptReplies(fake, []);
    await agent.retry();
    expect(getLastRequestText(fake)).toMatch(/f0 line 50 [^]*Next/);
  });
});
