import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCommand } from '../../extension/commands';
import { listSessionChanges } from '../../extension/workspace/changes';
import { rebaseHunks, trackHunks } from '../../extension/workspace/hunks';
import { startAgent } from '../support/agent';
import { createShellReply } from './checkpoints-support';

async function startSession(content) {
  const { agent, fake, directory } = await startAgent({ files: content ? { a: content } : {} });
  const path = join(directory, 'a');
  const keptIds = new Set();
  const readText = () => readFileSync(path, 'utf8');
  async function listHunks(text = readText()) {
    const set = listSessionChanges(agent.log).find((candidate) => candidate.path === path);
    return set ? (await rebaseHunks(await trackHunks(agent.log, agent.workspace, set, keptIds), text)).hunks : [];
  }
  return {
    agent,
    path,
    keptIds,
    readText,
    listHunks,
    undoHunk: async (index, text) => agent.undoHunk({ path, hunkId: (await listHunks(text))[index].id, keptIds }),
    async runTurn(command) {
      fake.queue(createShellReply(command), { text: 'done' });
      await agent.send({ text: 'go' });
      return fake.requests.at(-1).text;
    },
  };
}

test('one hunk is undone and redone around an edit by the user, and the model is told of each', async () => {
  const { agent, path, runTurn, undoHunk, readText, listHunks } = await startSession('a\nb\nc\nd\ne\n');
  await runTurn("sed -i 's/b/B/;/d/d' a");
  writeFileSync(path, `mine\n${readText()}`);
  await undoHunk(1);
  expect(readText()).toBe('mine\na\nB\nc\nd\ne\n');
  expect(await listHunks()).toMatchObject([{ start: 2, end: 3, lines: ['b\n'] }]);
  expect((await runCommand('/diff', agent)).text).not.toContain('-d');
  expect(await runTurn('true')).toMatch(/undid only your change at line 5 of \\?"a/);

  await agent.redoFileChanges();
  expect(readText()).toBe('mine\na\nB\nc\ne\n');
  expect(await listHunks()).toHaveLength(2);
  expect(await runTurn('true')).toContain('The user redid');
  await undoHunk(0);
  await runCommand('/undo', agent);
  expect(readText()).toBe('mine\na\nb\nc\nd\ne\n');
});

test('a kept hunk stays kept through later turns, and is the base of a later change to its lines', async () => {
  const { runTurn, undoHunk, readText, listHunks, keptIds } = await startSession('a\nb\nc\n');
  await runTurn('sed -i s/c/C/ a');
  await runTurn("sed -i '1i top' a");
  keptIds.add((await listHunks())[1].id);
  expect(await listHunks()).toMatchObject([{ start: 0, end: 1 }]);
  await runTurn('sed -i s/C/D/ a');
  await undoHunk(1);
  expect(readText()).toBe('top\na\nb\nC\n');
});

test('lines that the user edited are not hunks, and a stale undo leaves them', async () => {
  const { agent, path, runTurn, readText, listHunks, keptIds } = await startSession('a\nb\nc\nd\ne\n');
  await runTurn('sed -i s/a/A/ a');
  const [{ id: hunkId }] = await listHunks();
  writeFileSync(path, 'mine\nb\nmine\nd\ne\n');
  await runTurn('sed -i s/e$/E/ a; sed -i s/minE/mine/ a');
  expect(await listHunks()).toMatchObject([{ start: 4, lines: ['e\n'] }]);
  await expect(agent.undoHunk({ path, hunkId, keptIds })).rejects.toThrow('edited since');
  expect(readText()).toBe('mine\nb\nmine\nd\nE\n');
});

test.each([
  ['CRLF and a byte-order mark', Buffer.from('\uFEFFa\r\nb\r\nc'), 'utf8'],
  ['UTF-16', Buffer.from('\uFEFFa\nb\nc\n', 'utf16le'), 'utf16le'],
])('undoing every hunk restores the bytes of a file with %s', async (_, content, encoding) => {
  const { agent, path, runTurn, undoHunk } = await startSession('placeholder');
  writeFileSync(path, content);
  await runTurn("sed -i 's/a/A/;s/c/C/' a");
  await undoHunk(0, readFileSync(path, encoding));
  await undoHunk(0, readFileSync(path, encoding));
  expect(readFileSync(path)).toEqual(content);
  expect(listSessionChanges(agent.log)).toEqual([]);
});

test('undoing the hunk of a created file deletes it', async () => {
  const { agent, path, runTurn, undoHunk, readText } = await startSession();
  await runTurn('echo new > a');
  await undoHunk(0);
  expect(existsSync(path)).toBe(false);
  await agent.redoFileChanges();
  expect(readText()).toBe('new\n');
});
