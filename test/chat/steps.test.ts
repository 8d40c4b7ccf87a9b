import { expect, test } from 'vitest';
import { runCommand } from '../../extension/commands';
import { createGate } from '../support/gate';
import { startChat, waitUntil } from './panel';

const createCallReply = (name: string, input: object) => ({ calls: [{ name, input }] });
const createPlanReply = (status: string) =>
  createCallReply('write_plan', { items: [{ text: 'Trim the wick', status }] });

async function runTurn(...replies: object[]) {
  const started = await startChat({ files: { 'a.txt': 'inside\n' } });
  started.fake.queue(...replies);
  await started.panel.send('Go').then(started.panel.settle);
  return { ...started, lines: started.panel.getSteps().map(({ verb, subject }) => `${verb} ${subject}`) };
}

test('a failed command is shown in the past tense, and one that never started is not', async () => {
  const { lines } = await runTurn(
    createCallReply('shell', { command: 'exit 3' }),
    createCallReply('shell', { wrong: 'ls' }),
  );
  expect(lines).toEqual(['Ran exit 3', 'Run ls']);
});

test('a read-back names what was read back', async () => {
  const { panel, fake, agent } = await runTurn(
    createCallReply('shell', { command: 'echo hi' }),
    createCallReply('read_file', { path: 'a.txt' }),
  );
  const handles = ['r1', 'r2', 'c1', `m${agent.log.getEventsByType('user')[0]!.id}`, 'r3', 'r99'];
  fake.queue(...handles.map((handle) => createCallReply('read_tool_result', { handle })));
  await panel.send('Again').then(panel.settle);
  expect(
    panel
      .getSteps()
      .slice(2)
      .map(({ subject }) => subject),
  ).toEqual([
    'the output of echo hi',
    'a.txt',
    'what was sent for echo hi',
    'your message',
    'an earlier result',
    'an earlier result',
  ]);
});

test('a remark before a call is narration; the answer is not, nor is long prose', async () => {
  const read = createCallReply('read_file', { path: 'a.txt' });
  const { panel } = await runTurn({ text: 'Looking.', ...read }, { text: 'A finding. '.repeat(50), ...read });
  expect(panel.getRowsByKind('reply').map(({ narration }) => narration)).toEqual([true, false, false]);
});

test('an unfinished plan can be dismissed, and the log records it', async () => {
  const { panel, agent } = await runTurn(createPlanReply('active'));
  await panel.act({ type: 'dismissPlan' }).then(panel.settle);
  expect([panel.getStatus().plan, agent.getBranchSnapshot().plan]).toEqual([[], []]);
});

test('a plan stays in view until it is finished and its turn has ended, and its step still shows it', async () => {
  const { panel, fake } = await runTurn(createPlanReply('active'));
  expect(panel.getStatus().plan).toHaveLength(1);

  const held = createGate();
  fake.queue(createPlanReply('done'), { text: 'All done. ', wait: held.wait });
  await panel.send('Finish');
  await waitUntil(() => panel.getStatus().plan[0]?.status === 'done');
  held.open();
  await panel.settle();
  expect(panel.getStatus().plan).toEqual([]);
  expect(await panel.ask({ kind: 'detail', step: panel.getSteps().at(-1)!.key })).toEqual({
    plan: [{ text: 'Trim the wick', status: 'done' }],
  });
});

test('the errors of calls and commands contain no handle or event id', async () => {
  const { panel, agent } = await runTurn(
    createCallReply('read_tool_result', { handle: 'r987' }),
    createCallReply('shell_job', { handle: 'r987' }),
  );
  for (const { key } of panel.getSteps())
    expect((await panel.ask({ kind: 'detail', step: key })).output).toMatch(/^\D+$/);
  for (const line of ['/fold 987', '/pin remove 987', '/pin message 987', '/context fold 987', '/jobs stop r987'])
    await expect(runCommand(line, agent)).rejects.toThrow(/^\D+$/);
});
