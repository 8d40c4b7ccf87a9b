// Resources, roots, elicitation, instructions and `/mcp`, through a real agent.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test, vi } from 'vitest';
import { formatReport } from '../../../extension/cli/report-text';
import { runCommand } from '../../../extension/commands';
import { resolveResourceMentions, searchResourceMentions } from '../../../extension/commands/mcp-mentions';
import { getConfigPath } from '../../../extension/base/directories';
import { startAgent } from '../../support/agent';
import { writeFiles } from '../../support/fixtures';
import { defineCurrentServer, defineFaultyServer, defineReferenceServer } from './support';

const writeUserServers = (mcpServers) => writeFiles(getConfigPath(), { 'mcp.json': JSON.stringify({ mcpServers }) });

async function startSession(servers, { deny = [], ...options } = {}) {
  const session = await startAgent({
    files: { '.claude/settings.json': JSON.stringify({ permissions: { deny } }) },
    ...options,
  });
  writeUserServers(servers);
  const { agent, fake } = session;
  return {
    ...session,
    async callTool(name, input = {}) {
      fake.queue({ calls: [{ name, input }] }, { text: 'Done.' });
      await agent.send({ text: 'Go.' });
      return agent.log.getEventsByType('tool_result').at(-1).text;
    },
    async answerQuestion(expectedText, text) {
      await vi.waitFor(() => expect(agent.questions.pending?.question).toContain(expectedText), 20_000);
      const question = agent.questions.pending;
      agent.questions.answerQuestion(question.id, text ? { type: 'text', text } : { type: 'skipped' });
      return question;
    },
    runMcpCommand: async (argument = '') => formatReport((await runCommand(`/mcp ${argument}`, agent)).report),
  };
}

const INTERACTIVE = { interactive: true, settings: { approvals: 'allowAll' } };

test('undo reverts what a local server wrote', async () => {
  const servers = { fs: defineReferenceServer('filesystem', '${workspaceFolder}') };
  const { callTool, directory, agent } = await startSession(servers, { ...INTERACTIVE, files: { 'a.txt': 'old\n' } });
  const path = join(directory, 'a.txt');
  await callTool('mcp__fs__write_file', { path, content: 'new\n' });
  expect(readFileSync(path, 'utf8')).toBe('new\n');
  await runCommand('/undo', agent);
  expect(readFileSync(path, 'utf8')).toBe('old\n');
});

test('the reference server gets the roots, serves resources, and is declined without a user', async () => {
  const { callTool, directory, agent } = await startSession({ all: defineReferenceServer('everything') });
  expect(await callTool('mcp__all__get-roots-list')).toContain(pathToFileURL(directory).href);
  expect(await callTool('mcp__all__trigger-elicitation-request')).toContain('declined');
  const list = await callTool('mcp_list_resources');
  expect(list).toContain('demo://resource/dynamic/text/{resourceId} (template)');
  expect(await callTool('mcp_read_resource', { server: 'all', uri: 'demo://resource/dynamic/text/7' })).toContain(
    'Resource 7',
  );
  const [suggestion] = await searchResourceMentions('architecture', agent);
  expect(await resolveResourceMentions(`Read ${suggestion.text}, please.`, agent)).toMatchObject([
    { label: suggestion.detail, text: expect.stringContaining('Architecture') },
  ]);
});

describe('elicitation', () => {
  test("the reference server's form is answered field by field", async () => {
    const { callTool, answerQuestion, agent } = await startSession(
      { all: defineReferenceServer('everything') },
      INTERACTIVE,
    );
    const result = callTool('mcp__all__trigger-elicitation-request');
    const { question } = await answerQuestion('The MCP server "all" asks', 'Ada');
    const fieldCount = Number(/1 of (\d+)/.exec(question)[1]);
    for (let position = 2; position <= fieldCount; position++) {
      await vi.waitFor(() => expect(agent.questions.pending?.question).toContain(`(${position} of`));
      await answerQuestion('', agent.questions.pending.options[0]);
    }
    expect(await result).toMatch(/"action": "accept"[^]*"name": "Ada"[^]*"check": true/);
  });

  test('revision 2026-07-28: an invalid answer is asked again, the timeout is suspended, and a stop withdraws it', async () => {
    const { callTool, answerQuestion, agent, directory } = await startSession(
      { now: defineCurrentServer() },
      INTERACTIVE,
    );
    process.env.LONGWICK_MCP_CALL_SECONDS = '2';
    const accepted = callTool('mcp__now__ask');
    await answerQuestion('count (1 of 2)', '0');
    await new Promise((resolve) => setTimeout(resolve, 2200));
    await answerQuestion('"0" was not accepted', '3');
    delete process.env.LONGWICK_MCP_CALL_SECONDS;
    expect(await answerQuestion('color', 'Blue')).toMatchObject({
      options: ['red', 'blue', 'Leave empty'],
      skipLabel: 'Decline',
    });
    expect(JSON.parse(await accepted)).toMatchObject({
      form: { action: 'accept', content: { count: 3, color: 'blue' } },
      roots: { roots: [{ uri: pathToFileURL(directory).href }] },
    });

    const declined = callTool('mcp__now__ask');
    await answerQuestion('count', '3');
    await answerQuestion('color', undefined);
    expect(JSON.parse(await declined).form).toEqual({ action: 'decline' });

    const stopped = callTool('mcp__now__ask');
    await vi.waitFor(() => expect(agent.questions.pending).toBeDefined(), 20_000);
    agent.stop();
    await stopped;
    expect(agent.questions.pending).toBeUndefined();
  });
});

describe('resources', () => {
  test('a read by the model needs approval, and a mention does not', async () => {
    const { callTool, agent } = await startSession({ now: defineCurrentServer() }, { settings: { approvals: 'ask' } });
    expect(await resolveResourceMentions('@now:docs://guide. @other:docs://guide @Override', agent)).toEqual([
      { type: 'text', isMention: true, label: 'now:docs://guide', text: 'docs://guide\nGUIDE_TEXT' },
    ]);
    expect(await callTool('mcp_read_resource', { server: 'now', uri: 'docs://guide' })).toMatch(/approval/);
    await expect(resolveResourceMentions('@now:docs://missing', agent)).rejects.toThrow('not found');
  });

  test.each([
    ['mcp__now', 'docs://guide'],
    ['ReadMcpResourceTool', 'docs://guide'],
    ['mcp__now__read_resource(uri:docs://private/*)', 'docs://private/salaries'],
    ['Read(//srv/keys/**)', 'file:///srv/keys/a.txt'],
  ])('the deny rule %s covers reads, mentions and lists', async (rule, uri) => {
    const { callTool, agent, fake } = await startSession({ now: defineCurrentServer() }, { deny: [rule] });
    expect(await callTool('mcp_read_resource', { server: 'now', uri })).toContain('denies this');
    expect(await callTool('mcp_list_resources')).not.toContain(uri);
    expect((await searchResourceMentions('', agent)).map(({ text }) => text)).not.toContain(`@now:${uri}`);
    await expect(resolveResourceMentions(`@now:${uri}`, agent)).rejects.toThrow('denies it');
    expect(fake.requests.at(-1).text).not.toContain('_TEXT');
  });
});

test("a later server's instructions are quoted, truncated, sent once, and keep the cache", async () => {
  const { agent, fake } = await startSession({ first: defineFaultyServer() });
  await agent.send({ text: 'One.' });
  writeUserServers({ first: defineFaultyServer(), now: defineCurrentServer() });
  await agent.send({ text: 'Two.' });
  await agent.send({ text: 'Three.' });
  const notes = agent.log.getEventsByType('note').filter(({ key }) => key === 'mcp:now');
  expect(notes).toMatchObject([
    { text: expect.stringMatching(/not from the user.*\n""""\nUse """ politely\. x{1900,2000}…\n""""$/) },
  ]);
  expect(fake.requests.slice(1)).toMatchObject([
    { extendsPrevious: true, text: expect.stringContaining('politely') },
    { extendsPrevious: true },
  ]);
});

test('/mcp shows state, tools and cost, restarts one server, and disables one persistently', async () => {
  const servers = {
    a: defineFaultyServer(),
    b: defineFaultyServer(),
    missing: { command: 'longwick-no-such-program' },
  };
  const { agent, runMcpCommand, callTool, restart, fake } = await startSession(servers);
  const report = await runMcpCommand();
  expect(report).toMatch(/a +ready[^]*In each request +~\d+ tokens +5 tools · protocol 2025-11-25[^]*crash, grow/);
  expect(report).toMatch(/missing +failed +.*was not found/);
  expect(await runMcpCommand('tools a')).toMatch(/pid +~\d+ tokens/);
  const processIds = [await callTool('mcp__a__pid'), await callTool('mcp__b__pid')];
  await runMcpCommand('restart a');
  expect(await callTool('mcp__a__pid')).not.toBe(processIds[0]);
  expect(await callTool('mcp__b__pid')).toBe(processIds[1]);

  await runCommand('/mcp disable b', agent);
  expect(() => process.kill(Number(processIds[1]), 0)).toThrow('ESRCH');
  await expect(runCommand('/mcp disable c', agent)).rejects.toThrow('Configured servers: a, b, missing');
  await expect(runCommand('/mcp restart', agent)).rejects.toThrow('Usage: /mcp');
  await agent.close();
  const reopened = restart();
  fake.queue({ calls: [{ name: 'mcp__b__pid', input: {} }] }, { text: 'Done.' });
  await reopened.send({ text: 'Again.' });
  expect(reopened.log.getEventsByType('tool_result').at(-1).isError).toBe(true);
  expect(formatReport((await runCommand('/mcp enable b', reopened)).report)).toMatch(/b +ready/);
});

test('a slow start names the server that it waits for', async () => {
  const { agent, live } = await startSession({
    slow: { command: process.execPath, args: ['-e', 'process.stdin.resume()'] },
  });
  const outcome = agent.send({ text: 'Go.' });
  await vi.waitFor(
    () => expect(live).toContainEqual({ type: 'notice', text: 'Waiting for the MCP server "slow" to start.' }),
    20_000,
  );
  await runCommand('/mcp disable slow', agent);
  expect(await outcome).toMatchObject({ ending: 'end_turn' });
});
