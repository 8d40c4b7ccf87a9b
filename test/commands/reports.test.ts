// /status, /cost, /context and /usage, on real agents.
import { writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import type { Agent } from '../../extension/agent/types';
import { formatReport } from '../../extension/cli/report-text';
import { completeCommand, runCommand } from '../../extension/commands';
import { formatCost } from '../../extension/protocol/format';
import { startAgent } from '../support/agent';
import { runCli } from '../support/cli';

const NOTES = Array.from({ length: 200 }, (_, line) => `line ${line} of the release notes`).join('\n');
const readNotes = { calls: [{ name: 'read_file', input: { path: 'notes.txt' } }] };

const getReport = async (line: string, agent: Agent) => (await runCommand(line, agent)).report;
const getReportText = async (line: string, agent: Agent) => formatReport(await getReport(line, agent));
const findContextBlock = async (type: string, agent: Agent) =>
  (await getReport('/context', agent)).blocks.find((block) => block.type === type);

describe('/status', () => {
  it('lays out what the last request sent, and says when there was none', async () => {
    const files = {
      'AGENTS.md': 'Keep functions short. '.repeat(400),
      '.agents/skills/release/SKILL.md': `---\nname: release\ndescription: Cuts a release\n---\n${NOTES}`,
    };
    writeFileSync(join(homedir(), 'AGENTS.md'), 'Answer briefly.');
    const { agent, fake } = await startAgent({ files });
    expect(await getReportText('/status', agent)).toContain('No request has been sent yet');
    await agent.send({ text: 'Hello' });

    const text = await getReportText('/status', agent);
    expect(text).toMatch(
      /Prompt overhead +~[\d.]+k tokens +<1% of 1m · estimated\n +Instructions .*\n +AGENTS\.md +~[23][\d.]*k/,
    );
    expect(text).toMatch(/ ~.AGENTS\.md +~\d+ +instruction file/);
    expect(text).toMatch(/Skills +~\d\d +1 skill, without their bodies: release/);
    expect(text).toMatch(
      new RegExp(`Tool schemas .* ${fake.requests[0].body.tools.filter((tool) => tool.input_schema).length} tools`),
    );
    expect(text).toMatch(/Largest +(\w+ \d+( · |\n)){4}/);
    const overhead = Number(/~([\d.]+)k tokens/.exec(text)![1]) * 1000;
    expect(overhead / fake.requests[0].tokens).toBeCloseTo(1, 1);
  });
});

describe('/cost', () => {
  it('splits the bill by model and sub-agent, and says what it leaves out', async () => {
    const { agent, fake } = await startAgent();
    fake.queue({ calls: [{ name: 'delegate', input: { task: 'Look around', cheap: true } }] });
    await agent.send({ text: 'Hello' });
    const priced = formatCost(agent.ledger.total.cost);
    expect(await getReportText('/cost', agent)).not.toContain('incomplete');
    await agent.selectModel('gateway/some-model');
    await agent.send({ text: 'Again' });

    const text = await getReportText('/cost', agent);
    expect(text).toContain(`${priced} (incomplete)`);
    expect(text).toMatch(/Turns +2 +4 requests/);
    expect(text).toMatch(/anthropic\/claude-sonnet-5-6 +\$0\.\d{4} +2 requests/);
    expect(text).toMatch(/gateway\/some-model +no price +1 request/);
    expect(text).toMatch(/By sub-agent\n +a1 \(anthropic\/claude-haiku[\d-]+\) +\$/);
    expect(text).toMatch(/Reads .*\n +Writes .*long-lived\n +Saved by caching/);
    expect(text).toContain('leaves out 1 request to gateway/some-model');
  });
});

describe('/context', () => {
  it("divides the limit into parts that sum to the status bar's figure", async () => {
    const { agent, fake } = await startAgent({
      files: { 'notes.txt': NOTES },
      settings: { autoCompactWindow: 200_000 },
    });
    expect((await findContextBlock('stack', agent)).segments.at(-1)).toMatchObject({ label: 'Free', free: true });
    fake.queue(readNotes);
    await agent.send({ text: 'Read the notes' });

    const parts = Object.fromEntries(
      (await findContextBlock('stack', agent)).segments.map(({ label, tokens }) => [label, tokens]),
    );
    const { tokens } = (await agent.getContextStatus()).contextUsage;
    expect(parts).toMatchObject({ 'Output reserve': 40_000, Free: 160_000 - tokens });
    expect(Object.values(parts).reduce((sum, part) => sum + part)).toBeCloseTo(200_000, -1);
    expect(parts['Tool results'] / (fake.requests[1].tokens - fake.requests[0].tokens)).toBeCloseTo(1, 0);
    expect((await findContextBlock('chart', agent)).points.map((point) => point.tokens)).toEqual(
      fake.requests.map((request) => request.tokens),
    );
  });

  it("keeps a kind's colour, lists the items last, and names no handle", async () => {
    const { agent, fake } = await startAgent({ files: { 'notes.txt': NOTES } });
    fake.queue(readNotes);
    await agent.send({ text: 'Read the notes' });
    const { blocks } = await getReport('/context', agent);
    expect(blocks.map(({ type }) => type).filter((type) => type !== 'text')).toEqual([
      'actions',
      'stack',
      'chart',
      'rows',
    ]);
    expect(blocks.at(-1).rows[0].label).toBe('Result: read notes.txt');
    expect((await findContextBlock('stack', agent)).segments).toContainEqual(
      expect.objectContaining({ label: 'Tool results', colourIndex: 6 }),
    );
  });

  it('trims an item and pins a message through its actions', async () => {
    const { agent, fake } = await startAgent({ files: { 'notes.txt': NOTES } });
    fake.queue(readNotes);
    await agent.send({ text: 'Read the notes' });
    const { rows } = await findContextBlock('rows', agent);
    expect(rows[0].label).toMatch(/^Result: .*notes\.txt/);
    expect((await completeCommand('/context f', agent)).map(({ line }) => line)).toEqual([rows[0].actions[0].command]);

    await runCommand(rows[0].actions[0].command, agent);
    await runCommand(rows.find(({ label }) => label === 'You: Read the notes').actions[0].command, agent);
    await agent.send({ text: 'Again' });
    expect(fake.requests[1].text).toContain('line 100 of');
    expect(fake.requests[2].text).not.toContain('line 100 of');
    expect(agent.conversation.pins).toMatchObject([{ text: 'Read the notes' }]);
    expect((await findContextBlock('chart', agent)).points.at(-1).marks).toEqual(['trim']);
  });

  it.each(['fold', 'fold x', 'fold 999', 'fold 1', 'unfold 3'])(
    'refuses "%s" and changes nothing',
    async (argument) => {
      const { agent } = await startAgent();
      await agent.send({ text: 'Hello' });
      const { length } = agent.log.events;
      await expect(runCommand(`/context ${argument}`, agent)).rejects.toThrow('/context');
      expect(agent.log.events).toHaveLength(length);
    },
  );
});

describe('/usage', () => {
  it('is hidden until the provider reports limits, then shows them in local time', async () => {
    vi.stubEnv('TZ', 'Asia/Kolkata');
    onTestFinished(() => void vi.unstubAllEnvs());
    const { agent } = await startAgent();
    expect(await getReportText('/help', agent)).not.toContain('/usage');
    expect(await completeCommand('/usa', agent)).toEqual([]);
    expect(await runCommand('/usage', agent)).toMatchObject({ text: expect.stringContaining('reported no limits') });

    await agent.send({ text: 'Hello' });
    expect(await getReportText('/help', agent)).toContain('/usage');
    expect(await getReportText('/usage', agent)).toMatch(/\[[█░]{20}\] [\d.]+% used.* resets .*(GMT\+5:30|IST)/);
  });
});

it('each works through the command line, from the saved log and with no request', async () => {
  const { agent, fake, directory } = await startAgent();
  await agent.send({ text: 'Hello' });
  await agent.close();
  const print = async (...args: string[]) => (await runCli(args, { cwd: directory })).stdout;
  expect(await print('--continue', '-p', '/cost')).toContain(await getReportText('/cost', agent));
  expect(await print('--continue', '-p', '/status')).toContain('Prompt overhead');
  expect(await print('--continue', '-p', '/context')).toContain('You: Hello');
  expect(await print('--continue', '-p', '/usage')).toContain('limits');
  expect(await print('cache-report')).toContain('anthropic/claude-sonnet-5-6');
  expect(fake.requests).toHaveLength(1);
}, 120_000);
