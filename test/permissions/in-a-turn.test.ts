// Integration tests of approvals, instructions and MCP through the agent loop.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { writeFiles } from '../support/fixtures';
import { startAgent } from '../support/agent';
import { defineReferenceServer } from '../tools/mcp/support';

const createCallReply = (name, input = {}) => ({ calls: [{ name, input }] });
const waitForApproval = (agent) => vi.waitUntil(() => agent.approvals.pending[0], { timeout: 20_000 });

test('an allowed command chained to another asks, and a message queued meanwhile approves nothing', async () => {
  const { agent, fake, directory } = await startAgent({ interactive: true, settings: { allowCommands: ['echo'] } });
  fake.queue(
    createCallReply('shell', { command: 'echo first' }),
    createCallReply('shell', { command: 'echo second && touch made' }),
  );
  const turn = agent.send({ text: 'Go.' });
  const { id, permission } = await waitForApproval(agent);
  expect(permission.command).toContain('touch');

  void agent.send({ text: 'yes' });
  await vi.waitUntil(() => agent.queuedPrompts.length === 1);
  await agent.approvals.answer(id, { allow: false, reason: 'no new files' });
  await turn;
  expect(fake.requests.at(-1).text).toContain('no new files');
  expect(existsSync(join(directory, 'made'))).toBe(false);
});

test("Stop cancels a server's approval request, and the next message repeats it", async () => {
  const files = { '.mcp.json': JSON.stringify({ mcpServers: { a: { command: 'never-run' } } }) };
  const { agent } = await startAgent({ interactive: true, files });
  const stopped = agent.send({ text: 'Go.' });
  await waitForApproval(agent);
  agent.stop();
  expect([(await stopped).ending, agent.approvals.pending]).toEqual(['cancelled', []]);

  const turn = agent.send({ text: 'Again.' });
  await agent.approvals.answer((await waitForApproval(agent)).id, { allow: false });
  expect((await turn).ending).toBe('end_turn');
});

test('a skill and a nested AGENTS.md reach the model when they come into use, once', async () => {
  const files = {
    '.agents/skills/ship/SKILL.md': '---\ndescription: Ships.\n---\nSKILL BODY',
    'web/AGENTS.md': 'NESTED RULE',
    'web/a.ts': 'a',
  };
  const { agent, fake } = await startAgent({ files });
  const both = {
    calls: [
      { name: 'use_skill', input: { name: 'ship' } },
      { name: 'read_file', input: { path: 'web/a.ts' } },
    ],
  };
  fake.queue(both, both);
  await agent.send({ text: 'Go.' });
  const found = fake.requests.map(({ text }) => text.match(/SKILL BODY|NESTED RULE/g)?.length ?? 0);
  expect(found).toEqual([0, 2, 2]);
});

test.each(['anthropic', 'responses', 'chat'])(
  'MCP tools work on %s, and keep the prefix across a restart',
  async (api) => {
    const mcpServers = { all: defineReferenceServer('everything'), fs: defineReferenceServer('filesystem', '.') };
    const { agent, fake, restart } = await startAgent({ api, files: { '.mcp.json': JSON.stringify({ mcpServers }) } });
    fake.queue(createCallReply('mcp__all__get-tiny-image'));
    await agent.send({ text: 'Go.' });
    await agent.close();
    expect((await restart().send({ text: 'More.' })).ending).toBe('end_turn');
    expect(fake.requests.slice(1).map(({ extendsPrevious }) => extendsPrevious)).toEqual([true, true]);
    expect(agent.log.getEventsByType('tool_result')[0].images).toHaveLength(1);
  },
);

test.each(['send', 'reload'])('a server started by the first %s of a process gets no provider key', async (first) => {
  const { agent, directory, restart } = await startAgent();
  await agent.send({ text: 'Hello.' });
  await agent.close();
  const script = 'fs.writeFileSync("seen", String(process.env.ANTHROPIC_API_KEY))';
  writeFiles(directory, {
    '.mcp.json': JSON.stringify({ servers: { a: { command: process.execPath, args: ['-e', script] } } }),
  });
  await restart()[first]({ text: 'Go.' });
  expect(readFileSync(join(directory, 'seen'), 'utf8')).toBe('undefined');
});
