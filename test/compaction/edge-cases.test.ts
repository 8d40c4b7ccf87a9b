// Compaction with little free capacity, or with concurrent user actions.
import { describe, expect, it } from 'vitest';
import { MODELS, startAgent } from '../support/agent';
import {
  isSummaryRequest,
  createCallReply,
  getEventsByType,
  generateFileContent,
  getLastRequestText,
  generateFiles,
  countOccurrences,
  createRange,
  createReadReply,
  runReadingTurn,
  getRejections,
  scriptReplies,
} from '../support/scripted-replies';

const files = generateFiles(40, 9000);
const createVerboseRead = (number: number) =>
  createReadReply(number, { text: 'Prose that no trim can cut. '.repeat(150) });
const cappedSettings = { foldEarly: false, autoCompactWindow: 50_000 };

describe('an unreachable threshold', () => {
  it.each([
    ['a tiny compactAt', { compactAt: 500 }, {}],
    ['a very large fixed prompt', { compactAt: 15_000 }, { 'AGENTS.md': generateFileContent('rule', 50_000) }],
  ])('does not trigger a summary at every step or evict a message, with %s', async (_, settings, more) => {
    const { agent, fake } = await startAgent({ files: { ...files, ...more }, settings });
    expect((await runReadingTurn(agent, fake, 'The whole task', createRange(0, 24))).ending).toBe('end_turn');
    expect(getEventsByType(agent, 'summary').length).toBeGreaterThan(1);
    expect(fake.requests.filter(isSummaryRequest).length).toBeLessThan(6);
    expect(getLastRequestText(fake)).toContain('"""The whole task"""');
  });

  it('does not stop the turn when the summary is no smaller', async () => {
    const { agent, fake } = await startAgent({ files, settings: { compactAt: 500 } });
    scriptReplies(
      fake,
      createRange(0, 8).map((number) => createReadReply(number)),
      { text: 'word '.repeat(5000) },
    );
    expect((await agent.send({ text: 'Read' })).ending).toBe('end_turn');
    expect(fake.requests.filter(isSummaryRequest)).toHaveLength(1);
  });
});

it('requests no summary that could not reduce the context', async () => {
  const { agent, fake } = await startAgent({ files, settings: { keepRecentTokens: 1000 } });
  await agent.send({ text: 'Hello' });
  await agent.send({ text: 'word '.repeat(2000) });
  await agent.send({ text: 'Thanks' });
  expect(await agent.compact()).toMatchObject({ why: 'short' });
  expect(fake.requests).toHaveLength(3);
});

it('continues when the arguments of the last call exceed the limit', async () => {
  const { agent, fake } = await startAgent({ settings: cappedSettings });
  scriptReplies(fake, [
    createCallReply('write_file', { path: 'big.txt', content: generateFileContent('big', 200_000) }),
  ]);
  expect((await agent.send({ text: 'Generate it' })).ending).toBe('end_turn');
  expect(getLastRequestText(fake)).toMatch(/"big.txt" \[r1\][^]*Generate it/);
  expect(getRejections(fake)).toEqual([]);
});

it('retries from a transcript, without tools, when an automatic summary returns a tool call', async () => {
  const { agent, fake } = await startAgent({ files, settings: cappedSettings });
  const steps = createRange(0, 12).map(createVerboseRead);
  fake.respond = (request) => {
    if (!isSummaryRequest(request)) return steps.shift() ?? { text: 'Done.' };
    return request.body.tools ? createReadReply(39) : { text: 'SUMMARY' };
  };
  expect((await agent.send({ text: 'Read' })).ending).toBe('end_turn');
  expect(getLastRequestText(fake)).toContain('SUMMARY');
  expect(getEventsByType(agent, 'tool_start')).toHaveLength(12);
});

it('applies a message, a pin and a model switch made during a summary to the request after it', async () => {
  const { agent, fake } = await startAgent({ files, settings: cappedSettings });
  const steps = createRange(0, 12).map(createVerboseRead);
  fake.respond = async (request) => {
    if (!isSummaryRequest(request)) return steps.shift() ?? { text: 'Done.' };
    void agent.send({ text: 'Skip the tests.' });
    agent.pin('Ship on Friday.');
    await agent.selectModel(MODELS.responses);
    return { text: 'SUMMARY' };
  };
  await agent.send({ text: 'Read' });
  const next = fake.requests[fake.requests.findIndex(isSummaryRequest) + 1]!;
  expect(next).toMatchObject({ api: 'responses', text: expect.stringMatching(/Ship on Friday[^]*Skip the tests/) });
  expect(getRejections(fake)).toEqual([]);
});

describe('a retried turn', () => {
  async function runFailedTurn() {
    const session = await startAgent({ files });
    scriptReplies(session.fake, [
      ...createRange(0, 30).map((number) => createReadReply(number)),
      { error: { status: 400 } },
    ]);
    expect((await session.agent.send({ text: 'The task' })).ending).toBe('error');
    return session;
  }

  it('is not folded', async () => {
    const { agent, fake } = await runFailedTurn();
    await agent.retry();
    expect(getLastRequestText(fake)).toContain('f0 line 75 ');
  });

  it('is still marked as in progress after /compact', async () => {
    const { agent, fake } = await runFailedTurn();
    await agent.compact();
    await agent.retry();
    expect(getLastRequestText(fake)).toMatch(/still in progress.*\nUser: """The task/);
  });
});

describe('a pinned message', () => {
  it('is sent when it comes from another branch', async () => {
    const { agent, fake } = await startAgent();
    await agent.send({ text: 'One' });
    await agent.send({ text: 'Use pnpm.' });
    agent.setHead(getEventsByType(agent, 'turn_end')[0].id);
    agent.pin('Use pnpm.', getEventsByType(agent, 'user')[1].id);
    await agent.send({ text: 'Two' });
    expect(countOccurrences(getLastRequestText(fake), 'Use pnpm.')).toBe(1);
  });

  it('is exempt from a forced trim of results', async () => {
    const { agent, fake } = await startAgent({ files, settings: { contextWindow: 30_000 } });
    const text = generateFileContent('spec', 12_000);
    await agent.send({ text });
    agent.pin(text, getEventsByType(agent, 'user')[0].id);
    scriptReplies(fake, [{ calls: createRange(0, 14).flatMap((number) => createReadReply(number).calls!) }]);
    await agent.send({ text: 'Read all' });
    expect(getEventsByType(agent, 'trim')).toHaveLength(1);
    expect(countOccurrences(getLastRequestText(fake), text)).toBe(1);
  });

  it('is marked as removed when unpinned after a summary', async () => {
    const { agent, fake } = await startAgent({ files, settings: { foldEarly: false } });
    await runReadingTurn(agent, fake, 'Use pnpm.', createRange(0, 16));
    agent.pin('Use pnpm.', getEventsByType(agent, 'user')[0].id);
    await agent.compact();
    const [{ id }] = getEventsByType(agent, 'pin');
    agent.unpin(id);
    await agent.send({ text: 'Next' });
    expect(getLastRequestText(fake)).toMatch(new RegExp(`as pin ${id}: """Use pnpm[^]*removed pin ${id}`));
  });
});
