import fc from 'fast-check';
import { afterEach, expect, it, vi } from 'vitest';
import { UserError } from '../../extension/base/errors';
import { runCommand } from '../../extension/commands';
import { priceRequest } from '../../extension/usage/price';
import { getTurnIndex, sumRuns } from '../../extension/usage/turn-usage';
import { startAgent } from '../support/agent';
import {
  createReadReply,
  generateFiles,
  getEventsByType,
  runReadingTurn,
  scriptReplies,
} from '../support/scripted-replies';

/** The session starts on the first model of a pair, and each switch selects the other. */
const MODEL_PAIRS = [
  ['anthropic/claude-sonnet-5-6', 'anthropic/claude-opus-5-6'],
  ['openai/gpt-6.2-sol', 'openai/gpt-6.2-astra'],
  ['openai/gpt-6.2-sol', 'anthropic/claude-sonnet-5-6'],
];
const ACTIONS = ['fold', 'summary', 'undo', 'branch', 'model', 'pause', 'long pause'] as const;
type Action = (typeof ACTIONS)[number];

afterEach(() => void vi.useRealTimers());

async function checkNextPrice(models: string[], actions: Action[]) {
  vi.useFakeTimers({ toFake: ['Date'] });
  const { agent, fake } = await startAgent({
    files: generateFiles(6, 12_000),
    fake: { now: () => Date.now() },
    settings: { model: models[0], keepRecentTokens: 4000, keepCacheWarm: false },
  });
  for (const file of [0, 2, 4]) await runReadingTurn(agent, fake, 'Read on', [file, file + 1]);
  scriptReplies(fake, []);
  let modelIndex = 0;
  for (const action of actions) {
    if (action === 'pause') vi.setSystemTime(Date.now() + 600_000);
    else if (action === 'long pause') vi.setSystemTime(Date.now() + 5_400_000);
    else if (action === 'model')
      await agent.selectModel(models[++modelIndex % 2]!, (await agent.getContextStatus()).effort);
    else {
      const compaction = agent.log.branch.findLast(({ id }) => agent.getCompactionState(id) === 'active');
      const branch = `/tree ${getEventsByType(agent, 'user')[1]!.id}`;
      const line = { fold: '/fold', summary: '/compact', undo: `/tree undo ${compaction?.id}`, branch }[action];
      await runCommand(line, agent).catch((error) => expect(error).toBeInstanceOf(UserError));
    }
  }
  const { nextMessage, model } = await agent.getContextStatus();
  await agent.send({ text: 'Go' });
  const { usage } = getEventsByType(agent, 'usage').at(-1)!;
  const billedCost = priceRequest({ ...usage, output: 0 }, model!).cost!;
  const detail = `${actions}: ${nextMessage!.cost} against ${billedCost}, ${JSON.stringify(usage)}`;
  expect.soft(Math.abs(nextMessage!.cost / billedCost - 1), detail).toBeLessThan(0.1);

  const runs = [...getTurnIndex(agent.log).turns.values()].flatMap((turn) => turn.runs);
  expect(sumRuns(runs).totals.cost).toBeCloseTo(agent.ledger.total.cost, 8);
}

it.each(MODEL_PAIRS)(
  "estimates the next message's input within a tenth after any order of actions on %s and %s",
  async (...models) => {
    const sequences = fc.array(fc.constantFrom(...ACTIONS), { minLength: 1, maxLength: 4 });
    const examples: [Action[]][] = [
      [['summary', 'undo']],
      [['fold', 'undo']],
      [['model', 'model']],
      [['model', 'summary', 'model']],
    ];
    await fc.assert(
      fc.asyncProperty(sequences, (actions) => checkNextPrice(models, actions)),
      { seed: 2027, numRuns: 16, examples },
    );
  },
  120_000,
);

it.each([
  ['trim', 'tool results', 0],
  ['summary', 'prose', 12_000],
])(
  'includes the %s that a smaller model forces on a history of %s',
  async (compactionType, _, replyChars) => {
    const { agent, fake } = await startAgent({
      files: generateFiles(30, 18_000),
      settings: { foldEarly: false, keepCacheWarm: false },
    });
    for (let turn = 0; turn < 30; turn++) {
      const reads = replyChars ? [] : [createReadReply(turn)];
      scriptReplies(fake, [...reads, { text: `Reply ${turn}. ${'word '.repeat(replyChars / 3)}` }]);
      await agent.send({ text: 'Go on' });
    }
    await agent.selectModel('anthropic/claude-haiku-4-5');
    const { nextMessage, model } = await agent.getContextStatus();
    const earlierRequestCount = getEventsByType(agent, 'usage').length;
    scriptReplies(fake, [], { text: 'word '.repeat(1800) });
    await agent.send({ text: 'Go' });
    const billedCost = getEventsByType(agent, 'usage')
      .slice(earlierRequestCount)
      .reduce((sum, { usage }) => sum + priceRequest({ ...usage, output: 0 }, model!).cost!, 0);
    expect(getEventsByType(agent, compactionType)).toHaveLength(1);
    expect(Math.abs(nextMessage!.cost / billedCost - 1), `${nextMessage!.cost} against ${billedCost}`).toBeLessThan(
      0.1,
    );
  },
  120_000,
);
