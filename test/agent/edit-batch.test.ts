import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { buildApprovalView } from '../../extension/editor/chat/approval-view';
import { startAgent } from '../support/agent';
import { getEventsByType, scriptReplies } from '../support/scripted-replies';

const createEdit = (path, old_text, new_text) => ({ name: 'edit_file', input: { path, old_text, new_text } });
const CALLS = [
  createEdit('a', 'one', 'two'),
  { name: 'write_file', input: { path: 'new', content: 'draft\n' } },
  createEdit('a', 'two', 'three'),
  createEdit('new', 'draft', 'final'),
  createEdit('b', 'b', 'B'),
];

async function startReply(calls, files = {}) {
  const { agent, fake, directory } = await startAgent({ interactive: true, files: { a: 'one\n', b: 'b\n', ...files } });
  scriptReplies(fake, [{ calls }]);
  const turn = agent.send({ text: 'Edit.' });
  const waitForApproval = () => vi.waitUntil(() => agent.approvals.pending[0], { timeout: 10_000 });
  const readFile = (name) => readFileSync(join(directory, name), 'utf8');
  return { agent, directory, turn, waitForApproval, readFile };
}

test('one approval shows the combined diff of each file, and covers every edit', async () => {
  const { agent, directory, turn, waitForApproval, readFile } = await startReply(CALLS);
  const approval = await waitForApproval();
  const view = await buildApprovalView(approval, [directory]);
  expect(view.title).toBe('Change 3 files?');
  expect(view.files.map(({ title, diff }) => [title, diff.lines.map(({ text }) => text)])).toEqual([
    ['Edit a', ['one', 'three']],
    ['Create new', ['final']],
    ['Edit b', ['b', 'B']],
  ]);
  expect(readFile('a')).toBe('one\n');
  await agent.approvals.answer(approval.id, { allow: true });
  await turn;
  expect(['a', 'new', 'b'].map(readFile)).toEqual(['three\n', 'final\n', 'B\n']);
});

test('a refusal covers every edit, and its reason is sent once', async () => {
  const { agent, directory, turn, waitForApproval, readFile } = await startReply(CALLS);
  await agent.approvals.answer((await waitForApproval()).id, { allow: false, reason: 'Use tabs.' });
  await turn;
  const results = getEventsByType(agent, 'tool_result');
  expect(results.map(({ outcome }) => outcome)).toEqual(CALLS.map(() => 'refused'));
  expect(results.filter(({ text }) => text.includes('Use tabs.'))).toHaveLength(1);
  expect([readFile('a'), readFile('b'), existsSync(join(directory, 'new'))]).toEqual(['one\n', 'b\n', false]);
});

test('an edit that differs from its preview asks again', async () => {
  const { agent, directory, turn, waitForApproval, readFile } = await startReply(CALLS);
  const approval = await waitForApproval();
  writeFileSync(join(directory, 'b'), 'user\nb\n');
  await agent.approvals.answer(approval.id, { allow: true });
  const second = await waitForApproval();
  expect(second.edits).toMatchObject([{ before: 'user\nb\n', after: 'user\nB\n' }]);
  await agent.approvals.answer(second.id, { allow: false });
  await turn;
  expect([readFile('a'), readFile('b')]).toEqual(['three\n', 'user\nb\n']);
});

test('denied and failing edits are not in the approval, and do not run', async () => {
  const settings = { '.claude/settings.json': JSON.stringify({ permissions: { deny: ['Edit(b)'] } }) };
  const calls = [createEdit('a', 'one', 'two'), createEdit('b', 'b', 'B'), createEdit('a', 'absent', 'x')];
  const { agent, turn, waitForApproval, readFile } = await startReply(calls, settings);
  const approval = await waitForApproval();
  expect(approval.edits).toMatchObject([{ after: 'two\n' }]);
  await agent.approvals.answer(approval.id, { allow: true });
  await turn;
  expect([readFile('a'), readFile('b')]).toEqual(['two\n', 'b\n']);
});

test('a mode change does not approve a batch with a protected file', async () => {
  const calls = [CALLS[0], { name: 'write_file', input: { path: '.vscode/tasks.json', content: '{}' } }];
  const { agent, directory, turn, waitForApproval } = await startReply(calls);
  const approval = await waitForApproval();
  expect((await buildApprovalView(approval, [directory])).note).toMatch(/^\.vscode\/tasks\.json: This file can/);
  agent.approvals.mode = 'acceptEdits';
  await new Promise((resolve) => setTimeout(resolve, 100));
  await agent.approvals.answer(approval.id, { allow: false });
  await turn;
  expect(existsSync(join(directory, '.vscode'))).toBe(false);
});
