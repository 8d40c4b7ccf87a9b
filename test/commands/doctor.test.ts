import { expect, it } from 'vitest';
import { setAwsVariables, startCloud } from '../providers/cloud-support';
import { runCli } from '../support/cli';
import { createTempDirectory } from '../support/isolate';
import { startChat } from './support';

const PING = { thinking: 'Call it.', calls: [{ name: 'ping', input: { text: 'hello' } }] };

it.each(['anthropic', 'responses'])('passes on %s, within the cost that it announced first', async (api) => {
  const { agent, fake, live, getOutput } = await startChat({ api });
  const announced: boolean[] = [];
  fake.respond = () => {
    announced.push(live.some(({ type }) => type === 'notice'));
    return announced.length === 1 ? PING : { text: 'OK' };
  };
  const output = await getOutput('/doctor');
  for (const name of ['Tool call', 'Cache read', 'Request after a fold', 'git', 'ripgrep', 'MCP servers'])
    expect(output).toMatch(new RegExp(`${name} +passed`));
  expect(announced).toEqual([true, true, true]);
  expect(fake.requests.slice(1).map(({ extendsPrevious }) => extendsPrevious)).toEqual([true, false]);
  expect(output).toContain(process.version);
  expect(output).not.toMatch(/key-0123456789|connection test|Reply OK/);
  expect(agent.ledger.total.cost).toBeGreaterThan(0);
  expect(agent.ledger.total.cost).toBeLessThan(Number(/up to about \$([\d.]+\d)/.exec(output)![1]));
});

it("sends none of the session's text, and leaves its context and cache intact", async () => {
  const { fake, getOutput, runTurn, agent } = await startChat();
  await runTurn('private question', { text: 'private answer' });
  fake.queue(PING);
  await getOutput('/doctor');
  expect(fake.requests.slice(1).some(({ text }) => text.includes('private'))).toBe(false);
  await runTurn('next', { text: 'Done.' });
  expect(fake.requests.at(-1)!.text).not.toContain('connection test');
  expect(fake.requests.at(-1)!.usage.cacheRead).toBe(fake.requests[0].tokens);
  expect(agent.log.getEventsByType('cache_notice')).toEqual([]);
});

it('reports a rejected key with its remedy and request id, and runs the local checks', async () => {
  const { fake, run } = await startChat();
  const body = { error: { type: 'authentication_error', message: `bad ${process.env.ANTHROPIC_API_KEY}` } };
  fake.queue({ error: { status: 401, body, headers: { 'request-id': 'req_123' } } });
  const { report, failure } = await run('/doctor');
  expect(failure).toBe('1 check failed.');
  expect(report.copyText).toMatch(/Tool call: failed.*Set ANTHROPIC_API_KEY[^]*Cache read: skipped[^]*ripgrep: passed/);
  expect(report.copyText).toContain('req_123');
  expect(JSON.stringify(report)).not.toContain(process.env.ANTHROPIC_API_KEY);
});

it('names the remedies for a model without tools and for a failing MCP server', async () => {
  const mcpServers = { broken: { command: 'longwick-missing-program' } };
  const { agent, getOutput } = await startChat({ api: 'chat', files: { '.mcp.json': JSON.stringify({ mcpServers }) } });
  agent.approvals.overrideModeForRun('allowAll');
  const output = await getOutput('/doctor');
  expect(output).toMatch(/Tool call +failed.*--jinja/);
  expect(output).toMatch(/Request after a fold +passed/);
  expect(output).toMatch(/MCP server broken +failed.*\/reload/);
});

it('sends nothing past the session budget', async () => {
  const { fake, getOutput } = await startChat({ settings: { maxSessionCost: 0.000001 } });
  expect(await getOutput('/doctor')).toMatch(/Tool call +failed.*maxSessionCost/);
  expect(fake.requests).toEqual([]);
});

it('stops when the user stops it', async () => {
  const { agent, fake, run } = await startChat();
  fake.respond = () => (agent.stop(), PING);
  await expect(run('/doctor')).rejects.toThrow('stopped');
  expect(fake.requests).toHaveLength(1);
});

it('runs on the command line, where a failed check gives exit code 1', { timeout: 180_000 }, async () => {
  const options = { cwd: createTempDirectory() };
  const withoutModel = await runCli(['-p', '/doctor'], options);
  expect(withoutModel).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/No model is set up[^]*ripgrep +passed/),
  });

  (await startCloud()).fake.queue(PING);
  setAwsVariables();
  const result = await runCli(['-p', '/doctor', '--model', 'bedrock/us.anthropic.claude-sonnet-5-6'], options);
  expect(result, result.stdout).toMatchObject({ code: 0, stderr: expect.stringMatching(/^Three small requests.*\$/) });
  expect(result.stdout).toContain('aws-request-1');
});
