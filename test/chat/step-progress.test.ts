// What a step's row shows without being expanded, and what Find reaches.
import { expect, test } from 'vitest';
import { toTailText } from '../../extension/editor/chat/screen-text';
import { startChat, waitUntil } from './panel';

const createCallReply = (name: string, input: object) => ({ calls: [{ name, input }] });

async function runTurn(...replies: object[]) {
  const started = await startChat({ files: { 'a.txt': 'one\ntwo\n' } });
  started.fake.queue(...replies);
  await started.panel.send('Go').then(started.panel.settle);
  return started;
}

test('an edit has its line counts', async () => {
  const { panel } = await runTurn(
    createCallReply('read_file', { path: 'a.txt' }),
    createCallReply('write_file', { path: 'a.txt', content: 'one\n2\n3\n' }),
  );
  expect(await waitUntil(() => panel.getSteps()[1]?.lineCounts)).toEqual({ added: 2, removed: 1 });
});

test.each([
  ['seq 50; echo "Error: no total"; seq 50; exit 1', /^Error: no total\n1\n2\n3\n4\n5$/],
  ['seq 50000; echo "Error: no total"; seq 50000; exit 1', /^Error: no total\n/],
  ['seq 50; exit 1', /^45\n46\n47\n48\n49\n50$/],
])('the step of %j shows its failure, and no handle', async (command, expected) => {
  const { panel } = await runTurn(createCallReply('shell', { command }));
  const [step] = panel.getSteps();
  expect(step?.failure).toMatch(expected);
  expect((await panel.ask({ kind: 'detail', step: step!.key })).output).not.toContain('handle r');
});

test('a carriage return overwrites its line', () => {
  expect(toTailText('start\r\n10%\r50%\r\x1b[K100%\r')).toBe('start\n100%');
});

test("a sub-agent's card has a short title, its current step, and whether it waits for the user", async () => {
  const { panel, fake, agent } = await startChat({ interactive: true });
  fake.queue(
    createCallReply('delegate', { task: 'Make the marker. Then report on it in detail.\nMore rules.' }),
    createCallReply('shell', { command: 'touch marker' }),
  );
  await panel.send('Go');
  await waitUntil(() => panel.getSteps()[0]?.agent?.needsUser);
  expect(panel.getSteps()[0]).toMatchObject({
    subject: 'Make the marker.',
    startedAt: expect.any(Number),
    agent: { currentStep: 'Run touch marker' },
  });
  await panel.act({ type: 'allow', approval: agent.approvals.pending[0]!.id, always: false });
  await panel.settle();
  expect(panel.getSteps()[0]?.agent).toEqual({ model: expect.any(String), requests: 2, cost: expect.any(Number) });
});

test("Find matches rendered Markdown and a sub-agent's steps", async () => {
  const { panel } = await runTurn(
    createCallReply('delegate', { task: 'Look' }),
    createCallReply('shell', { command: 'true "wombat"' }),
    { text: 'Nothing.' },
    { text: 'The **quokka** module, in [`a_b`](https://example.com) now.' },
  );
  const countMatches = async (text: string) => (await panel.ask({ kind: 'find', text })).length;
  expect([await countMatches('quokka module'), await countMatches('in a_b now')]).toEqual([1, 1]);
  expect(await panel.ask({ kind: 'find', text: '"wombat"' })).toEqual([
    { index: 1, step: panel.getSteps()[0]!.key, nth: 0, inner: { index: 1, step: expect.any(String) } },
  ]);
});

test('an ending is resolved once the conversation continues', async () => {
  const { panel } = await runTurn({ text: 'No.', stop: 'refusal' });
  expect(panel.getRowsByKind('ending')[0]?.resolved).toBeUndefined();
  await panel.send('Again').then(panel.settle);
  expect(panel.getRowsByKind('ending')[0]?.resolved).toBe(true);
});
