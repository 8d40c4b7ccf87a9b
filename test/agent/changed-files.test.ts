import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startAgent } from '../support/agent';
import { createCallReply, getEventsByType, getLastRequestText, scriptReplies } from '../support/scripted-replies';

const createRead = (path) => createCallReply('read_file', { path });
const listNotes = (agent) => getEventsByType(agent, 'note').filter(({ key }) => key === 'changed-files');

test('reports what a command changed among the files in the context, and not the edits of the model', async () => {
  const { agent, fake, directory } = await startAgent({ files: { a: 'a\n', b: 'b\n', c: 'c\n' } });
  scriptReplies(fake, [
    createRead('a'),
    createRead('b'),
    createCallReply('edit_file', { path: 'b', old_text: 'b', new_text: 'B' }),
    createCallReply('shell', { command: 'echo A > a; echo C > c; touch b' }),
  ]);
  await agent.send({ text: 'Format.' });
  expect(listNotes(agent).map(({ paths }) => paths)).toEqual([[join(directory, 'a')]]);
  expect(getLastRequestText(fake)).toContain('that you last saw: "a".');
});

test('reports a change by the user once per view, also across a restart', async () => {
  const { agent, fake, directory, restart } = await startAgent({ files: { a: 'a\n' } });
  scriptReplies(fake, [createRead('a')]);
  await agent.send({ text: 'Read.' });
  writeFileSync(join(directory, 'a'), 'b\n');
  await agent.send({ text: 'Continue.' });
  writeFileSync(join(directory, 'a'), 'c\n');
  const restarted = restart();
  scriptReplies(fake, [createRead('a')]);
  await restarted.send({ text: 'Read again.' });
  expect(listNotes(restarted)).toHaveLength(1);
  rmSync(join(directory, 'a'));
  await restarted.send({ text: 'Continue.' });
  expect(listNotes(restarted)[1].text).toContain('"a" (deleted or unreadable)');
});

test('reports an unsaved change in the editor', async () => {
  const { agent, fake, host, directory } = await startAgent({ files: { a: 'a\n' } });
  scriptReplies(fake, [createRead('a')]);
  await agent.send({ text: 'Read.' });
  host.workspace.documents = { listUnsavedPaths: () => [join(directory, 'a')], getUnsavedText: () => 'typed\n' };
  await agent.send({ text: 'Continue.' });
  expect(listNotes(agent)).toHaveLength(1);
});

test('reports a change that an edit in the same reply follows', async () => {
  const { agent, fake } = await startAgent({ files: { a: 'a\n' } });
  const calls = [
    { name: 'shell', input: { command: 'echo b >> a' } },
    { name: 'edit_file', input: { path: 'a', old_text: 'a', new_text: 'A' } },
  ];
  scriptReplies(fake, [
    createRead('a'),
    { calls },
    createCallReply('edit_file', { path: 'a', old_text: 'A', new_text: 'B' }),
  ]);
  await agent.send({ text: 'Edit.' });
  expect(listNotes(agent)).toHaveLength(1);
});
