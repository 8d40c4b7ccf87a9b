import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, it, vi } from 'vitest';
import { runCommand } from '../../extension/commands';
import { getSessionDirectory } from '../../extension/session/store';
import { createEmptyScan, scanTranscript } from '../../extension/usage/transcript-scan';
import { startAgent } from '../support/agent';
import {
  createCallReply,
  createRange,
  createReadReply,
  generateFiles,
  getEventsByType,
  runReadingTurn,
  scriptReplies,
} from '../support/scripted-replies';

afterEach(() => void vi.useRealTimers());

const getBaselineCost = ({ ledger: { total } }) => total.cost + total.savedVersusBaseline;

function startSession(settings = {}, now = () => Date.now()) {
  vi.useFakeTimers({ toFake: ['Date'] });
  const files = generateFiles(4, 12_000);
  return startAgent({ files, fake: { now }, settings: { keepCacheWarm: false, ...settings } });
}

/** Runs two turns with a `/fold` between them if `folds` is true. */
async function runTwoTurns(folds, secondTurnSteps = [], settings = {}, now?) {
  const session = await startSession({ foldEarly: false, ...settings }, now);
  await runReadingTurn(session.agent, session.fake, 'Read', [0, 1, 2]);
  if (folds) await runCommand('/fold', session.agent);
  scriptReplies(session.fake, [...secondTurnSteps, createReadReply(3)]);
  await session.agent.send({ text: `A long prompt. ${'word '.repeat(2000)}` });
  return session;
}

function expectWithin(estimate, actual, ratio) {
  expect(Math.abs(estimate / actual - 1), `${estimate} against ${actual}`).toBeLessThan(ratio);
}

it.each([
  ['trims', 0, 'trim'],
  ['summarises', 9000, 'summary'],
])(
  'is close to a session that %s at the threshold',
  async (_, replyChars, compactionType) => {
    const runSession = async (foldEarly) => {
      const { agent, fake } = await startSession({ foldEarly, compactAt: 70_000, keepRecentTokens: 4000 });
      for (const turn of createRange(0, 14)) {
        // Arguments leave with a fold or a summary, but not with a trim.
        const write = createCallReply('write_file', { path: `new${turn}.txt`, content: 'x'.repeat(2 * replyChars) });
        const read = createCallReply('shell', { command: `node -p "'${turn}'.repeat(9000).slice(0, 9000)"` });
        scriptReplies(fake, replyChars ? [write] : [read, read], { text: 'word '.repeat(1800) });
        await agent.send({ text: 'Go on' });
        vi.setSystemTime(Date.now() + (turn % 3 ? 1000 : 600_000));
      }
      return agent;
    };
    const [folded, unfolded] = [await runSession(true), await runSession(false)];
    expect(getEventsByType(folded, compactionType)).toEqual([]);
    expect(getEventsByType(unfolded, compactionType)).toHaveLength(1);
    expectWithin(getBaselineCost(folded), unfolded.ledger.total.cost, 0.05);
  },
  120_000,
);

it.each([
  ['no step', []],
  ['a read of a folded file', [createReadReply(0)]],
  ['a read-back of a folded result', [createCallReply('read_tool_result', { handle: 'r2' })]],
])('equals the unfolded session if the fold causes %s', async (_, refetchSteps) => {
  const [folded, unfolded] = [await runTwoTurns(true, refetchSteps), await runTwoTurns(false)];
  expectWithin(getBaselineCost(folded.agent), unfolded.agent.ledger.total.cost, 0.02);
});

it('counts no saving for a cache that outlives its stated lifetime', async () => {
  const { agent, fake } = await runTwoTurns(true, [], {}, () => 0);
  const savedBefore = agent.ledger.total.savedVersusBaseline;
  vi.setSystemTime(Date.now() + 400_000);
  await runReadingTurn(agent, fake, 'Later', []);
  // 12,000 folded tokens cost $0.0012 to read and $0.03 to write.
  expect(agent.ledger.total.savedVersusBaseline - savedBefore).toBeLessThan(0.002);
});

it.each([
  ['is computed from list prices', {}, 1],
  ['is omitted for other rates', { rates: { 'anthropic/claude-sonnet-5-6': { input: 7, output: 9 } } }, 0],
])('for a log without baselines, the estimate %s, in /cost and the dashboard', async (_, settings, ratio) => {
  const { agent, restart } = await runTwoTurns(true, [], settings);
  const { savedVersusBaseline } = agent.ledger.total;
  expect(Math.abs(savedVersusBaseline)).toBeGreaterThan(0.001);
  await agent.close();
  const path = join(getSessionDirectory(agent.log.id), 'transcript.jsonl');
  writeFileSync(path, readFileSync(path, 'utf8').replaceAll(/,"baseline":\{[^}]*\}/g, ''));

  expect(restart().ledger.total.savedVersusBaseline).toBeCloseTo(savedVersusBaseline * ratio, 4);
  const [{ totals }] = scanTranscript(agent.log.id, createEmptyScan()).slots;
  expect(totals.savedVersusBaseline).toBeCloseTo(savedVersusBaseline * ratio, 4);
});
