import { expect, test } from 'vitest';
import { createSession } from '../../extension/session/store';
import { buildHistory, startChat } from './support';

const getPins = ({ conversation }) => conversation.pins.map(({ text }) => text);

test('/tree returns to a checkpoint with its summary edit and the pins of every visit', async () => {
  const chat = await startChat({ settings: { keepRecentTokens: 1000, foldEarly: false } });
  const { agent, run, runTurn } = chat;
  const firstTurn = await runTurn('first');
  await buildHistory(chat);
  await run('/compact');
  const summary = agent.log.getEventsByType('summary')[0];
  for (const line of [`/tree summary ${summary.id} Edited.`, '/pin one', `/tree ${firstTurn}`]) await run(line);
  expect(getPins(agent)).toEqual([]);
  for (const line of ['/pin two', `/tree ${summary.id}`, '/pin three', `/tree ${firstTurn}`]) await run(line);
  expect(getPins(agent)).toEqual(['two']);
  await run(`/tree ${summary.id}`);
  expect(getPins(agent)).toEqual(['one', 'three']);
  expect(agent.conversation.getSummaryText(summary)).toBe('Edited.');
});

test.each(['remove', 'Message', 'remove 3 4', 'remove #3, #4', 'remove all', 'delete 3'])(
  '/pin %s is a usage error and pins nothing',
  async (argument) => {
    const { agent, run } = await startChat();
    await expect(run(`/pin ${argument}`)).rejects.toThrow(/Usage: \/pin/);
    expect(getPins(agent)).toEqual([]);
  },
);

test('subcommands ignore case, and a note may start with one', async () => {
  const { agent, run, getOutput, runTurn } = await startChat();
  const turnId = await runTurn('hello');
  await run('/pin Remove dead code first');
  expect(await getOutput('/pin LIST')).toContain('Remove dead code first');
  await run(`/pin Remove ${agent.conversation.pins[0].id}`);
  expect(getPins(agent)).toEqual([]);
  expect(await getOutput('/resume All')).toContain('All sessions');
  expect(await getOutput('/config Get foldEarly')).toContain('foldEarly');
  expect(await getOutput(`/tree Edit ${turnId}`)).toBe('hello');
  expect(await run('/delete Confirm')).toMatchObject({ deleted: true });
});

test('/resume asks before it opens a session from another directory', async () => {
  const { run, getOutput } = await startChat({ interactive: true });
  const log = createSession(['/other/repository']);
  log.append({ type: 'user', text: 'hello' });
  expect(await getOutput(`/resume ${log.id}`)).toMatch(/started in \/other\/repository.*Resume here/s);
  expect(await run(`/resume ${log.id} confirm`)).toEqual({ type: 'session', id: log.id });
});
