// Everything here was documented in 0.1.0 (commit 8e83b8f). Change a value only with an upgrade step in the changelog.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { settingsSchema } from '../../extension/settings/schema';
import manifest from '../../package.json';
import { getCliPath } from '../support/cli';
import { MODEL, saveSettings, createShellCall, startProject } from './support';

/** Each setting's default, then other documented values. */
const SETTINGS = {
  model: ['', MODEL],
  effort: ['default', 'low', 'medium', 'high', 'xhigh', 'max'],
  delegateModel: ['', 'anthropic/claude-haiku-4-5'],
  providers: [
    {},
    ...['chat', 'responses', 'anthropic'].map((api) => ({
      company: {
        api,
        baseUrl: 'http://127.0.0.1:1/v1',
        apiKeyEnv: 'COMPANY_KEY',
        headers: { 'api-key': '${apiKey}' },
        query: { 'api-version': '1' },
        models: { large: {} },
      },
    })),
  ],
  rates: [{}, { 'company/large': { input: 1, output: 2, cacheRead: 0.1, cacheWrite: 1.25, cacheWriteLong: 2 } }],
  keepCacheWarm: [true, false],
  contextWindow: [0, 100_000],
  maxOutputTokens: [0, 8000],
  maxTurnTokens: [0, 500_000],
  maxTurnCost: [0, 1.5],
  maxSessionCost: [0, 20],
  approvals: ['ask', 'acceptEdits', 'allowAll'],
  allowCommands: [[], ['npm test']],
  allowHosts: [[], ['example.com']],
  webSearch: [true, false],
  'toolOutput.retentionHours': [0, 24],
  debug: [false, true],
  'openTelemetry.endpoint': ['', 'http://127.0.0.1:4318'],
  'openTelemetry.headers': [{}, { Authorization: 'Bearer token' }],
  'openTelemetry.user': ['', 'user-1'],
  'openTelemetry.allocation': ['', 'team-1'],
  autoCompact: [true, false],
  autoCompactWindow: [0, 200_000],
  compactAt: [0, 150_000],
  foldEarly: [true, false],
  keepRecentTokens: [20_000, 1000],
  'toolOutput.mode': ['spill', 'truncate', 'off'],
  'toolOutput.threshold': [10_000, 1],
  'toolOutput.previewChars': [1000, 0],
  'toolOutput.maxChars': [4000, 1],
  'toolOutput.strategy': ['head_tail', 'head', 'tail'],
  cacheNotices: [true, false],
};

const SLASH_COMMANDS =
  'compact autocompact status context cost usage tree pin undo plan approvals model login new resume rename delete export config reload help';
const EDITOR_COMMANDS =
  'openChat openInEditor openDashboard openSettings pickModel setKey removeKey useLocalServer useEditorModels signIn addSelection addFile addTerminalOutput';

beforeAll(() => void getCliPath(), 120_000);

test.each(Object.entries(SETTINGS))('the setting %s keeps its default and accepts its values', (key, values) => {
  expect(settingsSchema.parse({})[key]).toEqual(values[0]);
  expect(manifest.contributes.configuration.properties[`longwick.${key}`].default).toEqual(values[0]);
  for (const value of values) expect(settingsSchema.parse({ [key]: value })).toMatchObject({ [key]: value });
});

test('the manifest keeps the command ids, palette titles and shortcuts', () => {
  const { commands, keybindings } = manifest.contributes;
  expect(commands.map(({ command }) => command)).toEqual(
    expect.arrayContaining(EDITOR_COMMANDS.split(' ').map((name) => `longwick.${name}`)),
  );
  for (const name of SLASH_COMMANDS.split(' '))
    expect(commands.map(({ title }) => title).join()).toContain(`(/${name})`);
  expect(keybindings).toContainEqual({ command: 'longwick.openChat', key: 'ctrl+alt+k', mac: 'ctrl+cmd+k' });
});

test('the flags, JSON fields and exit codes work as documented', { timeout: 120_000 }, async () => {
  const { fake, directory, run } = await startProject();
  fake.queue({ calls: [createShellCall('touch refused.txt')] });
  const first = await run(['--model', MODEL, '--base-url', fake.url, '-o', 'json', '-p', 'First']);
  const output = JSON.parse(first.stdout);
  const number = expect.any(Number);
  expect(output).toMatchObject({
    result: 'Done.',
    session_id: expect.any(String),
    stop_reason: 'end_turn',
    estimated_cost: number,
    usage: { input_tokens: number, cached_input_tokens: number, output_tokens: number, total_tokens: number },
  });
  expect([first.code, existsSync(join(directory, 'refused.txt'))]).toEqual([0, false]);

  fake.queue({ calls: [createShellCall('touch allowed.txt')] });
  expect(await run(['--continue', '--yes', '-o', 'text', '-p', '-'], { stdin: 'Second' })).toMatchObject({ code: 0 });
  expect(existsSync(join(directory, 'allowed.txt'))).toBe(true);
  await run(['--resume', output.session_id, '--no-save', '-p', 'Unsaved'], { stdin: 'piped text' });
  expect(fake.requests.at(-1).text).toMatch(/First.*Second.*piped text/s);
  expect(await run(['--continue', '-p', 'Third'])).toMatchObject({ stdout: 'Done.\n', code: 0 });
  expect(fake.requests.at(-1).text).not.toContain('Unsaved');

  fake.queue({ error: { status: 401 } });
  const failed = await run(['-o', 'json', '-p', 'Fail']);
  expect(JSON.parse(failed.stdout)).toMatchObject({ stop_reason: 'error', error: expect.any(String) });
  expect([failed.code, (await run(['--unknown'])).code, (await run(['--help'])).code]).toEqual([1, 2, 0]);
  expect((await run(['--version'])).stdout.trim()).toBe(manifest.version);
  expect((await run(['cache-report'])).code).toBe(0);
});

test('config reads the documented file and values', { timeout: 120_000 }, async () => {
  const { run } = await startProject();
  saveSettings('{\n  // A comment.\n  "toolOutput.mode": "truncate",\n}');
  await run(['config', 'set', 'foldEarly', 'off']);
  await run(['config', 'set', 'autoCompactWindow', '200k']);
  await run(['config', 'set', 'allowCommands', '["npm test"]']);
  const { stdout } = await run(['config', 'get']);
  for (const line of [/foldEarly\W+false/, /autoCompactWindow\W+200000/, /npm test/, /toolOutput\.mode\W+truncate/])
    expect(stdout).toMatch(line);
  await run(['config', 'unset', 'foldEarly']);
  expect((await run(['config', 'get', 'foldEarly'])).stdout).toContain('true');
});

test('the slash commands and their arguments work as documented', { timeout: 180_000 }, async () => {
  const { fake, directory, run, openLatestSession } = await startProject();
  writeFileSync(join(directory, 'a.txt'), 'content\n'.repeat(500));
  fake.queue(
    { calls: [{ name: 'read_file', input: { path: 'a.txt' } }] },
    { calls: [{ name: 'write_file', input: { path: 'b.txt', content: 'new' } }] },
  );
  await run(['--model', MODEL, '--yes', '-p', 'Work']);
  const { id } = openLatestSession();
  const getEventId = (type) => openLatestSession().getEventsByType(type)[0].id;
  async function runCommand(line) {
    const { stdout, stderr, code } = await run(['--resume', id, '-p', line]);
    expect(code, `${line}: ${stderr}`).toBe(0);
    return stdout;
  }

  const help = await runCommand('/help');
  for (const name of SLASH_COMMANDS.split(' ')) expect(help).toContain(`/${name}`);
  for (const line of ['/status', '/cost', '/tree', '/reload', '/compact the tests', '/approvals acceptEdits'])
    expect(await runCommand(line)).not.toBe('');
  await runCommand(`/context fold ${getEventId('tool_result')}`);
  await runCommand(`/tree undo ${getEventId('trim')}`);
  await runCommand('/undo');
  expect(existsSync(join(directory, 'b.txt'))).toBe(false);
  await runCommand(`/pin message ${getEventId('user')}`);
  await runCommand(`/pin remove ${getEventId('pin')}`);
  await runCommand('/plan on');
  await runCommand('/model anthropic/claude-opus-5-5 high');
  expect(openLatestSession().events.map(({ type }) => type)).toEqual(
    expect.arrayContaining(['undo', 'unpin', 'plan_mode']),
  );
  expect(openLatestSession().getEventsByType('model').at(-1)).toMatchObject({
    model: 'anthropic/claude-opus-5-5',
    effort: 'high',
  });
  await runCommand('/autocompact 200k');
  expect(await runCommand('/config get autoCompactWindow')).toContain('200000');
  await runCommand('/rename Released');
  expect(await runCommand('/export')).toMatch(/^# Released/);
  expect(await runCommand('/resume all')).toContain('Released');
  await runCommand(`/delete ${id} confirm`);
  expect((await run(['--resume', id, '-p', '/status'])).code).toBe(1);
});
