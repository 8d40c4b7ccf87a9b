// Kills the command line at seeded random points, and checks the state that the next run loads.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { beforeAll, expect, test, vi } from 'vitest';
import { getSessionDirectory } from '../../extension/session/store';
import { getCliPath } from '../support/cli';
import { MODEL, saveSettings, createShellCall, startProject } from './support';

const PHASES = ['streaming', 'tool', 'saving anything', 'saving a fold', 'summary', 'saving a summary'] as const;
const KILL_COUNT = process.env.CI ? 200 : PHASES.length;
const KILLS_PER_SESSION = 10;
/** A run may end before its target phase, for example when no fold is due. It then adds history for the next run. */
const MAX_RUNS_PER_KILL = 8;
const STALL_SCRIPT = fileURLToPath(new URL('stall-write.cjs', import.meta.url));

const plans = fc
  .sample(
    fc.record({ delayMs: fc.nat(40), skip: fc.nat(11), fraction: fc.constantFrom(0, 0.1, 0.5, 0.9, 0.9999, 1) }),
    {
      seed: 7,
      numRuns: KILL_COUNT,
      unbiased: true,
    },
  )
  .map((plan, index) => ({ ...plan, phase: PHASES[index % PHASES.length] }));
const sessions = Array.from({ length: Math.ceil(KILL_COUNT / KILLS_PER_SESSION) }, (_, index) => ({
  index,
  plans: plans.slice(index * KILLS_PER_SESSION, (index + 1) * KILLS_PER_SESSION),
}));

beforeAll(() => void getCliPath(), 120_000);

test.skipIf(process.platform === 'win32').for(sessions)(
  'session $index is recoverable after every kill',
  { timeout: 300_000 },
  async ({ plans }) => {
    const { fake, directory, start, openLatestSession } = await startProject();
    // Equal cache read and write prices make a fold profitable at every turn.
    const rates = { [MODEL]: { input: 1, output: 1, cacheRead: 1, cacheWrite: 1, cacheWriteLong: 1 } };
    saveSettings({ model: MODEL, rates, keepRecentTokens: 1000, approvals: 'allowAll' });
    const readToolRuns = () =>
      existsSync(join(directory, 'ran')) ? readFileSync(join(directory, 'ran'), 'utf8').split('\n') : [];
    let serial = 0;

    /** One run: a turn of two steps with two commands each, or a summary. Returns whether it was killed. */
    async function runOnce(plan, summarise = false) {
      const prompt = summarise ? '/compact' : `prompt-${++serial}.`;
      const saved = { 'saving anything': '', 'saving a fold': 'fold', 'saving a summary': 'summary' }[plan?.phase];
      const stall = { type: saved, fraction: plan?.fraction, skip: saved ? 0 : plan?.skip };
      const { child, ended } = start(
        [...(serial > 1 ? ['--continue'] : []), '-p', prompt],
        saved === undefined
          ? {}
          : { nodeArgs: ['--require', STALL_SCRIPT], extraEnv: { STALL_WRITE: JSON.stringify(stall) } },
      );
      const kill = () => child.kill('SIGKILL');
      child.stderr.on('data', (text) => text.includes('STALLED') && kill());

      const requestsBefore = fake.requests.length;
      fake.respond = () => {
        const step = fake.requests.length - requestsBefore;
        const isTargetStep = summarise || step === 1 + (plan?.skip % 2);
        const streaming = isTargetStep && ['streaming', 'summary'].includes(plan?.phase);
        const reply = { thinking: 'Hm.', text: `said-${++serial}.`, chunkDelayMs: streaming ? 3 : 0 };
        if (streaming) reply.wait = sleep(plan.delayMs).then(kill);
        if (summarise || step > 2) return reply;
        const inTool = isTargetStep && plan?.phase === 'tool';
        const command = () => `echo call-${++serial}. >> ran; seq 1500${inTool ? '; sleep 0.2' : ''}`;
        if (inTool) void waitForListGrowth(readToolRuns, plan.skip % 2).then(() => sleep(plan.delayMs).then(kill));
        return { ...reply, calls: [createShellCall(command()), createShellCall(command())] };
      };

      const { stdout, stderr, code, signal } = await ended;
      if (!signal) expect({ code, stderr }).toMatchObject({ code: 0 });
      expectSaved(
        openLatestSession(),
        `${stdout}\n${stderr}`,
        !summarise && fake.requests.length > requestsBefore && prompt,
      );
      expect(readToolRuns()).toEqual([...new Set(readToolRuns())]);
      expect(fake.requests.flatMap(({ rejected }) => rejected ?? [])).toEqual([]);
      return Boolean(signal);
    }

    await runOnce(undefined);
    for (const plan of plans) {
      const summarise = plan.phase.includes('summary');
      for (let runs = 0; !(await runOnce(plan, summarise)); runs++) {
        expect(runs, `never reached: ${plan.phase}`).toBeLessThan(MAX_RUNS_PER_KILL);
        if (summarise) await runOnce(undefined);
      }
    }
    await runOnce(undefined);
    for (const { type, text } of openLatestSession().branch)
      if (type === 'user') expect(fake.requests.at(-1).text).toContain(text);
  },
);

const ORIGINAL_TEXT = `old first line\n${Array.from({ length: 20_000 }, (_, index) => `row ${index}\n`).join('')}`;

test.skipIf(process.platform === 'win32').for([
  { stall: { type: 'file_change', fraction: 0.5 }, prompt: '/undo' },
  { stall: { type: 'file_change', fraction: 1 }, prompt: '/undo' },
  { stall: { textPrefix: 'new', fraction: 0.5 }, prompt: '/undo' },
  { stall: { textPrefix: 'new', fraction: 0.5 }, prompt: 'Continue.' },
  { stall: { textPrefix: 'new', fraction: 1 }, prompt: '/undo' },
  { stall: { type: 'tool_result', fraction: 0 }, prompt: '/undo' },
])(
  'after a kill at $stall in an edit, $prompt leaves the original text',
  { timeout: 60_000 },
  async ({ stall, prompt }) => {
    const { fake, directory, start, run } = await startProject();
    const path = join(directory, 'data.txt');
    writeFileSync(path, ORIGINAL_TEXT);
    fake.queue({ calls: [{ name: 'edit_file', input: { path, old_text: 'old first line', new_text: 'new' } }] });
    const { child, ended } = start(['--model', MODEL, '--yes', '-p', 'Edit.'], {
      nodeArgs: ['--require', STALL_SCRIPT],
      extraEnv: { STALL_WRITE: JSON.stringify({ ...stall, skip: 0 }) },
    });
    child.stderr.on('data', (text) => text.includes('STALLED') && child.kill('SIGKILL'));
    expect((await ended).signal).toBe('SIGKILL');
    expect(await run(['--continue', '-p', prompt])).toMatchObject({ code: 0 });
    expect(readFileSync(path, 'utf8') === ORIGINAL_TEXT).toBe(true);
  },
);

test.skipIf(process.platform === 'win32')(
  'four runs that race for a stale lock with a reused process id write one at a time',
  { timeout: 120_000 },
  async () => {
    const { fake, start, openLatestSession } = await startProject();
    const killed = start(['--model', MODEL, '-p', 'First.']);
    fake.respond = () => (killed.child.kill('SIGKILL'), { text: 'Lost.' });
    await killed.ended;
    const unrelated = spawn('sleep', ['120']);
    writeFileSync(join(getSessionDirectory(openLatestSession().id), 'lock'), String(unrelated.pid));

    fake.respond = () => ({ text: 'Done.', wait: sleep(300) });
    const results = await Promise.all([1, 2, 3, 4].map((index) => start(['--continue', '-p', `Run ${index}.`]).ended));
    unrelated.kill();
    await once(unrelated, 'exit');
    const failures = results.filter(({ code }) => code);
    expect(failures.length).toBeLessThan(4);
    for (const { stderr } of failures) expect(stderr).toContain('working in another window');
    const lines = readFileSync(join(getSessionDirectory(openLatestSession().id), 'transcript.jsonl'), 'utf8')
      .trim()
      .split('\n');
    expect(lines.map((line) => JSON.parse(line).id)).toEqual([...lines.keys()]);
    expect(openLatestSession().getEventsByType('reply')).toHaveLength(4 - failures.length);
  },
);

async function waitForListGrowth(list, extra) {
  const minimumLength = list().length + extra;
  await vi.waitUntil(() => list().length > minimumLength, { timeout: 20_000, interval: 5 });
}

/**
 * Asserts that every step printed as finished, and any prompt that the provider received, is on the session's branch.
 */
function expectSaved({ branch }, output, sentPrompt) {
  const blocks = branch.flatMap((event) => event.blocks ?? []);
  const texts = [...branch, ...blocks].map(({ text }) => text);
  const answered = branch.filter(({ type, isError }) => type === 'tool_result' && !isError).map(({ callId }) => callId);
  const finished = blocks.filter(({ id }) => answered.includes(id)).map(({ input }) => input.match(/call-\d+/)[0]);
  if (sentPrompt) expect(texts).toContain(sentPrompt);
  expect(texts).toEqual(expect.arrayContaining(output.match(/said-\d+\./g) ?? []));
  expect(finished).toEqual(expect.arrayContaining(output.match(/call-\d+(?=.*exit 0)/g) ?? []));
  for (const [, type, id] of output.matchAll(/(fold|trim|summary) #(\d+)/g))
    expect(branch).toContainEqual(expect.objectContaining({ type, id: Number(id) }));
}
