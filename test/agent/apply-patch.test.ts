import { chmodSync, existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { buildApprovalView } from '../../extension/editor/chat/approval-view';
import { isCustomTool, isTrainedOnPatches } from '../../extension/providers/patch-support';
import { listSessionChanges } from '../../extension/workspace/changes';
import { MODELS, startAgent } from '../support/agent';
import {
  createCallReply,
  getEventsByType,
  getLastRequestText,
  getRejections,
  scriptReplies,
} from '../support/scripted-replies';

const PATCH =
  '*** Begin Patch\n*** Update File: a\n*** Move to: moved\n@@\n-one\n+two\n*** Delete File: b\n*** End Patch';

async function startPatchAgent(options = {}, files = {}) {
  const started = await startAgent({ api: 'responses', files: { a: 'one\n', b: 'b\n', ...files }, ...options });
  scriptReplies(started.fake, [createCallReply('apply_patch', { input: PATCH }, { thinking: 'Patch it.' })]);
  return started;
}

test.each([
  ['gpt-6.2-sol', true, true],
  ['openai/gpt-5.3-codex', true, true],
  ['gpt-4.1-mini', true, false],
  ['gpt-oss:20b', true, false],
  ['gpt-4o', false, false],
  ['gpt-35-turbo', false, false],
  ['claude-sonnet-5-6', false, false],
])('%s: has the tool %s, as a custom tool %s', (id, ...expected) => {
  expect([isTrainedOnPatches({ id }), isCustomTool('apply_patch', { id })]).toEqual(expected);
});

test('Responses gets free text, and the history stays valid for other APIs and back', async () => {
  const { agent, fake, directory } = await startPatchAgent();
  await agent.send({ text: 'Patch.' });
  expect(readFileSync(join(directory, 'moved'), 'utf8')).toBe('two\n');
  expect(fake.requests[0].tokens).toBeLessThan(3000);
  const { tools, input } = fake.requests[1].body;
  expect(tools.find(({ name }) => name === 'apply_patch')).toMatchObject({
    type: 'custom',
    format: { syntax: 'lark' },
  });
  expect(input.slice(-3)).toMatchObject([
    { type: 'reasoning' },
    { type: 'custom_tool_call', input: PATCH },
    { type: 'custom_tool_call_output' },
  ]);

  for (const model of [MODELS.anthropic, MODELS.chat, MODELS.responses]) {
    await agent.selectModel(model);
    await agent.send({ text: 'Continue.' });
    const { body } = fake.requests.at(-1);
    expect(model).toContain(body.model);
    expect(JSON.stringify(body.tools).includes('apply_patch')).toBe(model === MODELS.responses);
    expect(getLastRequestText(fake)).toContain('Move to: moved');
  }
  expect(getRejections(fake)).toEqual([]);
});

test('Chat Completions gets a function with one string', async () => {
  const { agent, fake, directory } = await startPatchAgent({ settings: { model: 'gateway/gpt-6.2-sol' } });
  await agent.send({ text: 'Patch.' });
  const tool = fake.requests[0].body.tools.find((tool) => tool.function.name === 'apply_patch');
  expect(tool.function.parameters.required).toEqual(['input']);
  expect(readFileSync(join(directory, 'moved'), 'utf8')).toBe('two\n');
});

test('one approval covers a patch, and undo restores contents and modes', async () => {
  const { agent, directory } = await startPatchAgent({ interactive: true });
  chmodSync(join(directory, 'b'), 0o755);
  const turn = agent.send({ text: 'Patch.' });
  const approval = await vi.waitUntil(() => agent.approvals.pending[0], { timeout: 10_000 });
  const { files } = await buildApprovalView(approval, [directory]);
  expect(files.map(({ title, diff }) => [title, diff.added, diff.removed])).toEqual([
    ['Move a to moved', 1, 1],
    ['Delete b', 0, 1],
  ]);
  await agent.approvals.answer(approval.id, { allow: true });
  await turn;
  expect(existsSync(join(directory, 'b'))).toBe(false);
  await agent.undoFileChanges(listSessionChanges(agent.log));
  expect([readFileSync(join(directory, 'a'), 'utf8'), existsSync(join(directory, 'moved'))]).toEqual(['one\n', false]);
  expect(statSync(join(directory, 'b')).mode & 0o777).toBe(0o755);
});

test('a deny rule on one file refuses the patch without asking', async () => {
  const rules = { '.claude/settings.json': JSON.stringify({ permissions: { deny: ['Edit(b)'] } }) };
  const { agent, directory } = await startPatchAgent({ interactive: true }, rules);
  await agent.send({ text: 'Patch.' });
  expect(getEventsByType(agent, 'tool_result')).toMatchObject([{ outcome: 'refused' }]);
  expect(['a', 'b', 'moved'].map((name) => existsSync(join(directory, name)))).toEqual([true, true, false]);
});
