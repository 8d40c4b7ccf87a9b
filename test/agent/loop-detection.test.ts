import { describe, expect, it } from 'vitest';
import { LoopDetector } from '../../extension/agent/loop-detector';
import { startChat } from '../chat/panel';
import { MODEL, startProject } from '../cli/support';
import { startAgent } from '../support/agent';
import {
  createCallReply,
  getEventsByType,
  getLastRequestText,
  countOccurrences,
  createRange,
  getRejections,
  scriptReplies,
} from '../support/scripted-replies';

const CORRECTION = 'You are repeating the same tool calls';
const readMissingFile = createCallReply('read_file', { path: 'missing.txt' });
const runShell = (command, options = {}) => createCallReply('shell', { command, ...options });

describe('a turn', () => {
  it.each([
    ['a failing call', [readMissingFile], {}, 6],
    ['a refused call', [runShell('touch x')], { approvals: 'ask' }, 6],
    ['an unknown tool', [createCallReply('no_such_tool', {})], {}, 6],
    ['invalid JSON arguments', [createCallReply('read_file', '{"path":')], {}, 6],
    ['a successful read', [createCallReply('read_file', { path: 'a.txt' })], {}, 6],
    ['a command that prints the time', [runShell('date +"%T.%N took 0.%Ns"; exit 1')], {}, 6],
    [
      'a command whose output is spilled',
      [runShell('printf 1 >> digits; echo "$(cat digits)ms"; seq 6000; echo "$(cat digits)ms"')],
      {},
      6,
    ],
    [
      'parallel calls',
      [{ calls: createRange(0, 12).map((index) => ({ name: 'read_file', input: { path: `${index}` } })) }],
      {},
      6,
    ],
    ['a cycle of three calls', [readMissingFile, createCallReply('list_files', {}), runShell('false')], {}, 20],
  ])('that repeats %s is corrected once and then stopped', async (_, cycle, settings, requestCount) => {
    const { agent, fake } = await startAgent({ settings, files: { 'a.txt': 'text\n' } });
    scriptReplies(
      fake,
      createRange(0, 20).flatMap(() => cycle),
    );
    expect(await agent.send({ text: 'Work' })).toMatchObject({
      ending: 'loop',
      remedy: 'retry',
      message: expect.stringContaining(cycle[0].calls[0].name),
    });
    expect(fake.requests).toHaveLength(requestCount);
    expect(countOccurrences(getLastRequestText(fake), CORRECTION)).toBe(1);
    expect(fake.requests.every(({ extendsPrevious }) => extendsPrevious)).toBe(true);
    expect(getRejections(fake)).toEqual([]);
  });

  it('that applies and reverts one edit repeatedly is stopped', async () => {
    const { agent, fake } = await startAgent({ files: { 'a.txt': 'one\n' } });
    const edit = (old_text, new_text) => createCallReply('edit_file', { path: 'a.txt', old_text, new_text });
    scriptReplies(fake, [
      createCallReply('read_file', { path: 'a.txt' }),
      ...createRange(0, 20).flatMap(() => [edit('one', 'two'), edit('two', 'one')]),
    ]);
    expect((await agent.send({ text: 'Work' })).ending).toBe('loop');
  });

  it('finishes when the model changes its approach after the correction', async () => {
    const { agent, fake } = await startAgent();
    scriptReplies(fake, [
      ...createRange(0, 5).map(() => readMissingFile),
      createCallReply('list_files', {}),
      readMissingFile,
    ]);
    expect((await agent.send({ text: 'Work' })).ending).toBe('end_turn');
    expect(countOccurrences(getLastRequestText(fake), CORRECTION)).toBe(1);
  });

  it.each([
    [
      'reruns a failing test after each edit',
      createRange(0, 10).flatMap((index) => [
        createCallReply('write_file', { path: 'b.txt', content: `${index}` }),
        runShell('echo FAIL; exit 1'),
      ]),
    ],
    [
      'waits on a job',
      [
        runShell('sleep 60', { timeout: 0.01 }),
        ...createRange(0, 35).map(() => createCallReply('shell_job', { handle: 'r1', wait: 0.01 })),
      ],
    ],
    ['polls after a sleep', createRange(0, 10).map(() => runShell('sleep 0.01; echo pending'))],
    ['repeats a command whose result changes', createRange(0, 10).map(() => runShell('echo >> lines; wc -l lines'))],
  ])('that %s is not a loop', async (_, replies) => {
    const { agent, fake } = await startAgent();
    scriptReplies(fake, [...replies]);
    expect((await agent.send({ text: 'Work' })).ending).toBe('end_turn');
    expect(getEventsByType(agent, 'tool_result')).toHaveLength(replies.length);
    expect(getLastRequestText(fake)).not.toContain(CORRECTION);
  });

  it('that polls a job without ever waiting is stopped', async () => {
    const { agent, fake } = await startAgent();
    scriptReplies(fake, [
      runShell('sleep 60', { timeout: 0.01 }),
      ...createRange(0, 40).map(() => createCallReply('shell_job', { handle: 'r1' })),
    ]);
    expect((await agent.send({ text: 'Work' })).ending).toBe('loop');
  });

  it('counts again from a steering message', async () => {
    const { agent, fake } = await startAgent();
    fake.respond = () => {
      if (fake.requests.length === 5) void agent.send({ text: 'Try it again' });
      return readMissingFile;
    };
    await agent.send({ text: 'Work' });
    expect(fake.requests.length).toBeGreaterThan(9);
  });
});

it('stops a looping sub-agent and gives the reason to its parent', async () => {
  const { agent, fake } = await startAgent();
  fake.queue(createCallReply('delegate', { task: 'Search' }));
  fake.respond = ({ text }) => (text.includes('You are a sub-agent') ? readMissingFile : { text: 'Done.' });
  expect((await agent.send({ text: 'Work' })).ending).toBe('end_turn');
  expect(fake.requests).toHaveLength(8);
  expect(getEventsByType(agent, 'tool_result')).toMatchObject([
    { isError: true, text: expect.stringContaining('kept repeating') },
  ]);
});

it('offers Continue in the panel, which resumes the turn', async () => {
  const { panel, fake } = await startChat();
  scriptReplies(
    fake,
    createRange(0, 7).map(() => readMissingFile),
  );
  await panel.send('Work');
  await panel.settle();
  expect(panel.getRowsByKind('ending')).toMatchObject([
    { failed: false, remedy: 'retry', text: expect.stringContaining('kept repeating') },
  ]);
  await panel.act({ type: 'remedy', remedy: 'retry' }).then(panel.settle);
  expect(panel.getRowsByKind('reply').at(-1).text).toBe('Done.');
});

it('exits with status 1 and the stop_reason loop on the command line', { timeout: 120_000 }, async () => {
  const { fake, run } = await startProject();
  fake.respond = () => readMissingFile;
  const { code, stdout, stderr } = await run(['--model', MODEL, '-o', 'json', '-p', 'Work']);
  expect([code, JSON.parse(stdout).stop_reason]).toEqual([1, 'loop']);
  expect(stderr).toContain('kept repeating the same call (read_file)');
});

describe('result comparison', () => {
  function getActions(formatResult) {
    const detector = new LoopDetector();
    return createRange(0, 6).flatMap((index) => {
      const result = { text: formatResult(8 + index), isError: true };
      const input = index % 2 ? '{"a":1,"b":2}' : '{ "b": 2, "a": 1 }';
      return detector.recordStep([{ call: { name: 'shell', input }, result }])?.action ?? [];
    });
  }

  it.each([
    '[job rN: running, pid 40N, log /state/rN.log]',
    '1 failed in 0.Ns',
    'Duration Nms (transform 1.Ns)',
    'real\t0m0.0Ns',
    'Finished in N.5 seconds',
    'BUILD FAILED in 1m Ns',
    '# duration_ms 45.N',
    'Time: 00:00.N',
    '2027-01-07T15:20:52.NZ error',
    '/logs/2027-01-07T15_20_52_NZ-debug-0.log',
    '(node:4N) Warning',
    '<Client object at 0x7f3a2b1cN>',
  ])('ignores the volatile number N in %j', (template) => {
    expect(getActions((number) => template.replaceAll('N', number))).toEqual(['correct', 'stop']);
  });

  it.each(['N failed', 'a.ts:N:12 error', 'N suites', 'progress N%', 'errorN', 'N messages'])(
    'treats a change of N in %j as progress',
    (template) => expect(getActions((number) => template.replaceAll('N', number))).toEqual([]),
  );
});
