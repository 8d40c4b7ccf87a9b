// Whatever the user does, in whatever order, the strict provider accepts the next request.
import fc from 'fast-check';
import { afterEach, expect, it, vi } from 'vitest';
import type { Agent } from '../../extension/agent/types';
import { UserError } from '../../extension/base/errors';
import { startAgent } from '../support/agent';
import {
  isSummaryRequest,
  createCallReply,
  generateFileContent,
  generateFiles,
  createRange,
  createReadReply,
  getRejections,
  scriptReplies,
} from '../support/scripted-replies';

const RUNS = Number(process.env.PROPERTY_RUNS ?? 6);
const SEED = Number(process.env.PROPERTY_SEED ?? 2027);
const WINDOW = 40_000;
const FILES = 40;
const FAMILIES = {
  anthropic: ['anthropic/claude-sonnet-5-6', 'anthropic/claude-haiku-4-5'],
  responses: ['openai/gpt-6.2-sol'],
  chat: ['gateway/some-model', 'gateway/deepseek-chat', 'gateway/gemini-3-pro'],
};
const ALL_MODELS = Object.values(FAMILIES).flat();
const KINDS = [
  'prompt',
  'tools',
  'tools',
  'tools',
  'cancel',
  'cancel tools',
  'trim',
  'pause',
  'pause',
  'summary',
  'undo',
  'branch',
  'model',
  'restart',
  'pin',
  'steer tools',
  'switch tools',
  'retry',
] as const;
const actions = fc.array(fc.record({ kind: fc.constantFrom(...KINDS), pick: fc.noBias(fc.nat(999)) }), {
  minLength: 25,
  maxLength: 25,
});
const CHANGES_HISTORY = ['trim', 'fold', 'summary', 'undo', 'branch', 'prefix'];

afterEach(() => void vi.useRealTimers());

async function runActions(model: string, plan: { kind: (typeof KINDS)[number]; pick: number }[], seen: Set<string>) {
  const rates = Object.fromEntries(FAMILIES.chat.map((ref) => [ref, { input: 1, output: 2, cacheRead: 0.1 }]));
  const session = await startAgent({
    files: generateFiles(FILES, 6000),
    fake: { window: WINDOW },
    settings: { model, effort: 'low', rates, contextWindow: WINDOW, maxOutputTokens: 8000, keepRecentTokens: 4000 },
  });
  const { fake } = session;
  let agent: Agent = session.agent;
  let nextFile = 0;
  const pickItem = <Item>(items: readonly Item[], pick: number) => items[pick % items.length];

  let changed = true;
  let checked = 0;
  const subscribeToLog = () =>
    agent.log.subscribe((event) => {
      seen.add(event.type);
      if (CHANGES_HISTORY.includes(event.type)) changed = true;
      if (event.type !== 'usage') return;
      const request = fake.requests.at(-1)!;
      if (!changed && !isSummaryRequest(request) && !request.extendsPrevious) broken.push(fake.requests.length);
      if (!changed) checked++;
      changed = isSummaryRequest(request);
    });
  const broken: number[] = [];
  subscribeToLog();

  const steps = (count: number) =>
    createRange(0, count).map((step) => ({
      thinking: `Step ${step}.`,
      text: step % 2 ? 'Reading on.' : undefined,
      calls: createRange(0, 1 + (step % 2)).flatMap(() => createReadReply(nextFile++ % FILES).calls!),
    }));
  const send = async (ending: string) =>
    expect(await agent.send({ text: 'Go on' })).toEqual({ ending, text: expect.any(String) });

  for (const { kind, pick } of [...plan, { kind: 'prompt', pick: 0 }]) {
    scriptReplies(
      fake,
      kind === 'cancel'
        ? [{ thinking: 'Hm.', text: 'Half', wait: new Promise(() => {}) }]
        : kind.endsWith('tools')
          ? steps(1 + (pick % 5))
          : [],
    );
    if (kind === 'prompt' || kind === 'tools') await send('end_turn');
    if (kind === 'steer tools' || kind === 'switch tools') {
      const { respond } = fake;
      fake.respond = async (request) => {
        fake.respond = respond;
        if (kind === 'steer tools') void agent.send({ text: 'Also this' });
        else await agent.selectModel(pickItem(ALL_MODELS, pick), 'low');
        return respond(request);
      };
      await send('end_turn');
    }
    if (kind === 'retry' && agent.conversation.turns) expect(await agent.retry()).toMatchObject({ ending: 'end_turn' });
    if (kind === 'cancel' || kind === 'cancel tools') {
      const stopListening =
        kind === 'cancel'
          ? agent.subscribe((event) => event.type === 'delta' && event.channel !== 'summary' && agent.stop())
          : agent.log.subscribe(({ type }) => type === (pick % 2 ? 'reply' : 'tool_start') && agent.stop());
      await send('cancelled');
      stopListening();
    }
    if (kind === 'pause') vi.setSystemTime(Date.now() + 45 * 60_000);
    if (kind === 'summary') await agent.compact();
    if (kind === 'model')
      await agent.selectModel(pickItem(ALL_MODELS, pick), pickItem(['low', undefined, 'high'] as const, pick >> 3));
    if (kind === 'pin') agent.pin(`Note ${pick}`);
    if (kind === 'restart' && agent.log.events.length) {
      const { items } = agent.conversation;
      agent = session.restart();
      expect(agent.conversation.items.map(({ message }) => message)).toEqual(items.map(({ message }) => message));
      subscribeToLog();
    }
    const target = {
      trim: agent.conversation.items.map(({ event }) => event).filter(({ type }) => type === 'tool_result'),
      undo: agent.conversation.compactions,
      branch: agent.log.events,
    }[kind as string];
    const id = target && pickItem(target, pick)?.id;
    if (id === undefined) continue;
    if (kind === 'trim') await agent.trimItem(id).catch((error) => expect(error).toBeInstanceOf(UserError));
    if (kind === 'undo') agent.undoCompaction(id);
    if (kind === 'branch') agent.setHead(id);
  }
  expect(getRejections(fake)).toEqual([]);
  expect(broken).toEqual([]);
  return checked;
}

it.each(ALL_MODELS)(
  'accepts, fits and extends every request, starting on %s',
  { timeout: RUNS * 20_000 },
  async (model) => {
    const seen = new Set<string>();
    let checked = 0;
    await fc.assert(
      fc.asyncProperty(actions, async (plan) => void (checked += await runActions(model, plan, seen))),
      {
        seed: SEED + ALL_MODELS.indexOf(model),
        numRuns: RUNS,
        endOnFailure: true,
      },
    );
    expect([...seen]).toEqual(expect.arrayContaining(CHANGES_HISTORY));
    expect(checked).toBeGreaterThan(50);
  },
);

const INVALID = 'INVALID_CONTENT';
const FAULT_KINDS = [
  'tools',
  'nested instructions',
  'oversized instructions',
  'oversized prompt',
  'oversized pin',
  'rejected result',
  'rejected reply',
  'rejected prompt',
  'rejected pin',
  'undo',
  'restart',
] as const;
const SUMMARY_REPLIES = [
  { text: 'SUMMARY' },
  { text: 'Half', stop: 'length' },
  { text: '' },
  { text: INVALID },
  { error: { status: 400 } },
];
const faultScenarios = fc.noBias(
  fc.record({
    window: fc.constantFrom(8192, 16_384, 32_768),
    rootInstructionChars: fc.constantFrom(100, 12_000, 120_000),
    summary: fc.constantFrom(...SUMMARY_REPLIES),
    kinds: fc.array(fc.constantFrom(...FAULT_KINDS), { minLength: 8, maxLength: 8 }),
  }),
);

/** Runs one scenario and returns how many turns needed `/compact`. Every other turn must complete by itself. */
async function runFaultScenario(model: string, { window, rootInstructionChars, summary, kinds }) {
  const session = await startAgent({
    files: {
      ...generateFiles(FILES, 6000),
      ...Object.fromEntries(
        createRange(0, FILES).map((index) => [`d${index}/AGENTS.md`, generateFileContent(`rule${index}`, 6000)]),
      ),
      'AGENTS.md': generateFileContent('rule', rootInstructionChars),
      'large/AGENTS.md': generateFileContent('large', 120_000),
      'invalid.txt': INVALID,
    },
    fake: { window },
    settings: { model, contextWindow: window, maxOutputTokens: 2000 },
  });
  const { fake } = session;
  let agent: Agent = session.agent;
  let fileIndex = 0;
  let compactCount = 0;

  for (const [index, kind] of kinds.entries()) {
    const steps =
      {
        tools: createRange(0, 5).map(() => createReadReply(fileIndex++ % FILES, { text: 'Finding. '.repeat(200) })),
        'nested instructions': createRange(0, 5).map((offset) =>
          createCallReply('list_files', { path: `d${index * 5 + offset}` }),
        ),
        'oversized instructions': [createCallReply('list_files', { path: 'large' })],
        'rejected result': [createCallReply('read_file', { path: 'invalid.txt' })],
        'rejected reply': [createReadReply(0, { text: INVALID })],
      }[kind] ?? [];
    fake.respond = (request) => {
      if (request.text.includes(INVALID)) return { error: { status: 400 } };
      return isSummaryRequest(request) ? summary : (steps.shift() ?? { text: 'Done.' });
    };
    if (kind === 'oversized pin') agent.pin(generateFileContent(`pin${index}`, 120_000));
    if (kind === 'rejected pin') agent.pin(`${INVALID} ${index}`);
    if (kind === 'restart' && index) agent = session.restart();
    const latestCompaction = agent.conversation.compactions.at(-1);
    if (kind === 'undo' && latestCompaction) agent.undoCompaction(latestCompaction.id);

    const text =
      { 'oversized prompt': generateFileContent('prompt', 120_000), 'rejected prompt': INVALID }[kind] ?? 'Go on';
    let outcome = await agent.send({ text });
    // A turn can meet a second fault after progress; each stop must be lifted by the action that it offers.
    while (outcome.ending !== 'end_turn') {
      expect(outcome).toMatchObject({ remedy: 'compact', message: expect.stringContaining('/compact') });
      const replyCount = agent.log.getEventsByType('reply').length;
      expect((await agent.compact()).done).toBe(true);
      compactCount++;
      const wasOverflow = !outcome.message!.includes('rejected');
      outcome = await agent.retry();
      // The provider can reject content that it receives only once the request fits.
      if (wasOverflow && outcome.message?.includes('rejected')) continue;
      expect(agent.log.getEventsByType('reply').length, `${kind}: ${outcome.message}`).toBeGreaterThan(replyCount);
    }
  }
  return compactCount;
}

it.each(Object.values(FAMILIES).map(([model]) => model))(
  'continues by itself or after one offered /compact, whatever is rejected or too large, on %s',
  { timeout: RUNS * 20_000 },
  async (model) => {
    let compactCount = 0;
    await fc.assert(
      fc.asyncProperty(
        faultScenarios,
        async (scenario) => void (compactCount += await runFaultScenario(model, scenario)),
      ),
      { seed: SEED + ALL_MODELS.indexOf(model), numRuns: RUNS, endOnFailure: true },
    );
    expect(compactCount).toBeGreaterThan(0);
  },
);
