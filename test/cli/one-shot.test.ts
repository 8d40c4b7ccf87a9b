import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { defineCurrentServer } from '../tools/mcp/support';
import { builtInCommands } from '../../extension/commands';
import { listSessionFiles } from '../../extension/session/store';
import { getStatePath } from '../../extension/base/directories';
import { version } from '../../package.json';
import { getCliPath, runCli, runProgram } from '../support/cli';
import { createPendingReply, KEY, MODEL, createShellCall, startProject } from './support';

const isWindows = process.platform === 'win32';
const WAIT_OPTIONS = { timeout: 20_000 };
const writeNote = { name: 'write_file', input: { path: 'note.txt', content: 'hello' } };
const isRunning = (pid) => {
  try {
    // A container may have no init process to reap a zombie.
    return process.platform === 'linux'
      ? !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))
      : process.kill(pid, 0);
  } catch {
    return false;
  }
};

beforeAll(() => void getCliPath(), 120_000);

describe('output', () => {
  test.skipIf(isWindows)('the bundle is directly executable', async () => {
    expect(await runProgram(getCliPath(), ['--version'])).toEqual({ stdout: `${version}\n`, stderr: '', code: 0 });
    expect((await runProgram(getCliPath(), ['--help'])).stdout).toContain('--no-save');
  });

  test('the reply alone goes to standard output; steps, retries and the meter to standard error', async () => {
    const { fake, run } = await startProject();
    fake.queue(
      { text: 'Looking.', calls: [createShellCall('echo hi')] },
      { text: 'Half a rep', breakMidway: true },
      { text: 'All done.' },
    );
    const { stdout, stderr, code } = await run(['--yes', '-p', 'go']);
    expect({ stdout, code }).toEqual({ stdout: 'All done.\n', code: 0 });
    expect(stderr).toMatch(
      /^Looking\.\n· shell .*echo hi.*: exit 0\nRetrying in \d+s .*\nTurn: ~\$0\.\d{4} · 2 steps · \d+s\n[\d.]+k\/1m · ~\$0\.\d{4}\n$/,
    );
  });

  test("JSON holds this run's figures, as the provider counted them", async () => {
    const { fake, run, openLatestSession } = await startProject();
    await run(['-p', 'first']);
    fake.queue({ calls: [createShellCall('echo hi')] }, { text: 'Second.' });
    const { stdout, stderr } = await run(['--continue', '--yes', '-o', 'json', '-p', 'second']);
    const sum = (count) => fake.requests.slice(1).reduce((total, request) => total + count(request), 0);
    const [input, output] = [sum(({ tokens }) => tokens), sum(({ usage }) => usage.output)];
    const [, ...billed] = openLatestSession().events.filter(({ type }) => type === 'usage');
    expect(stderr).toBe('');
    expect(JSON.parse(stdout)).toEqual({
      result: 'Second.',
      session_id: openLatestSession().id,
      stop_reason: 'end_turn',
      estimated_cost: expect.closeTo(billed[0].cost + billed[1].cost, 10),
      usage: {
        input_tokens: input,
        cached_input_tokens: sum(({ usage }) => usage.cacheRead),
        output_tokens: output,
        total_tokens: input + output,
      },
    });
  });

  test('a reply truncated at the output limit is printed with a warning and exits with failure', async () => {
    const { fake, run } = await startProject();
    fake.queue({ text: 'As far as', stop: 'length' });
    const { stdout, stderr, code } = await run(['-p', 'go']);
    expect({ stdout, code }).toEqual({ stdout: 'As far as\n', code: 1 });
    expect(stderr).toMatch(/output limit/);
  });

  test('control characters are stripped from text output and escaped in JSON', async () => {
    const { fake, run } = await startProject();
    const text = 'a\x1b]0;title\x07b\x1b[2Jc\rd\x9b1me\x08\x7f\tf';
    fake.queue({ text, calls: [{ name: 'shell', input: `{"command":"echo \x9b2J"}` }] }, { text }, { text });
    const plain = await run(['--yes', '-p', 'go']);
    const json = await run(['-o', 'json', '-p', 'go']);
    expect(plain.stdout).toBe('abcde\tf\n');
    expect(plain.stderr + json.stdout).not.toMatch(/[^\P{Cc}\n\t]/u);
    expect(JSON.parse(json.stdout).result).toBe(text);
  });

  test('secrets are masked on a terminal, and left for a pipe', async () => {
    const { fake, run, start } = await startProject();
    const token = `ghp_${'a1B2'.repeat(9)}`;
    fake.respond = () => ({ text: `Use ${token} here.` });
    const nodeArgs = ['--import', 'data:text/javascript,process.stdout.isTTY=true'];
    for (const form of ['text', 'json']) {
      const { stdout } = await start(['-o', form, '-p', 'go'], { nodeArgs }).ended;
      expect(stdout).toMatch(/Use .* here/);
      expect(stdout).not.toContain(token);
    }
    expect((await run(['-p', 'go'])).stdout).toContain(token);
  });

  test('a closed output pipe is not a failure, and a long reply is flushed completely', async () => {
    const { fake, run, start, openLatestSession } = await startProject();
    const text = 'word '.repeat(40_000).trim();
    fake.respond = () => ({ text });
    const { child, ended } = start(['-p', 'go']);
    child.stdout.destroy();
    expect(await ended).toMatchObject({ code: 0, stderr: expect.not.stringContaining('EPIPE') });
    expect(openLatestSession().events.at(-1)).toMatchObject({ ending: 'end_turn' });
    expect((await run(['-p', 'go'])).stdout).toBe(`${text}\n`);
  });
});

describe('flags', () => {
  test('-p - takes the prompt from standard input', async () => {
    const { run, openLatestSession } = await startProject();
    await run(['-p', '-'], { stdin: '\uFEFFline one\nlíne two\n' });
    expect(openLatestSession().events.find(({ type }) => type === 'user').text).toBe('line one\nlíne two');
  });

  test.skipIf(isWindows).each([
    ['echo DATA | "$0" -p Explain', 'DATA', /^(?!.*silent)/s],
    ['echo DATA > file; "$0" -p Explain < file', 'DATA', /^(?!.*silent)/s],
    ['true | "$0" -p Explain', undefined, /^(?!.*silent)/s],
    ['mkfifo pipe; "$0" -p Explain 0<> pipe', undefined, /standard input was silent/],
  ])('piped input beside a prompt: %s', async (script, attached, expectedStderr) => {
    const { env, directory, openLatestSession } = await startProject();
    const result = await runProgram('sh', ['-c', script, getCliPath()], { env, cwd: directory });
    expect(result).toMatchObject({ code: 0, stderr: expect.stringMatching(expectedStderr) });
    const [{ text, attachments }] = openLatestSession().getEventsByType('user');
    expect([text, attachments?.[0].text]).toEqual(['Explain', attached]);
  });

  test("a sub-agent's refused call is reported", async () => {
    const { fake, run } = await startProject();
    fake.queue({ calls: [{ name: 'delegate', input: { task: 'Write' } }] }, { calls: [writeNote] });
    expect((await run(['-p', 'go'])).stderr).toContain('Some calls were refused');
  });

  test('an edit is refused and reported without --yes, and applied with it', async () => {
    const { fake, run, directory } = await startProject();
    fake.queue({ calls: [writeNote] }, { text: 'I could not.' }, { calls: [writeNote] });
    expect((await run(['-p', 'write'])).stderr).toContain('--yes');
    expect(existsSync(join(directory, 'note.txt'))).toBe(false);
    expect(fake.requests[1].text).toMatch(/approv/i);
    await run(['--yes', '-p', 'write']);
    expect(readFileSync(join(directory, 'note.txt'), 'utf8')).toBe('hello');
  });

  test("--continue opens the directory's latest session, and --resume any session", async () => {
    const { fake, run, env } = await startProject();
    const first = JSON.parse((await run(['-o', 'json', '-p', 'apples'])).stdout).session_id;
    await run(['-p', 'pears']);
    await runCli(['-p', 'plums'], { cwd: process.env.HOME, env });
    const getSentFruitNames = () => fake.requests.at(-1).text.match(/apples|pears|plums/g);
    await run(['--continue', '-p', 'more']);
    expect(getSentFruitNames()).toEqual(['pears']);
    await run(['--resume', first, '-p', 'more']);
    expect(getSentFruitNames()).toEqual(['apples']);
    expect(fake.requests.at(-1).extendsPrevious).toBe(true);
  });

  test('--model stays with the session, and switches only when it differs', async () => {
    const { fake, run, openLatestSession } = await startProject();
    const haiku = 'anthropic/claude-haiku-4-5';
    await run(['--model', haiku, '-p', 'one']);
    await run(['--continue', '-p', 'two']);
    await run(['--continue', '--model', haiku, '-p', 'three']);
    await run(['--continue', '--model', MODEL, '-p', 'four']);
    await run(['--continue', '-p', 'five']);
    expect(fake.requests.map(({ body }) => body.model.split('-')[1]).join()).toBe('haiku,haiku,haiku,sonnet,sonnet');
    expect(openLatestSession().events.filter(({ type }) => type === 'prefix')).toHaveLength(2);
  });

  test('--base-url points a provider at another server', async () => {
    const { fake, run } = await startProject({ apiKey: undefined });
    const { stdout } = await run(['--model', 'llamacpp/local-model', '--base-url', `${fake.url}/v1`, '-p', 'hi']);
    expect([stdout, fake.requests[0].api]).toEqual(['Done.\n', 'chat']);
  });

  test('--no-save leaves no session and no spill', async () => {
    const { fake, run } = await startProject();
    fake.queue({ calls: [createShellCall('seq 20000')] });
    expect((await run(['--no-save', '--yes', '-p', 'go'])).code).toBe(0);
    const stored = readdirSync(getStatePath(), { recursive: true });
    expect(stored.filter((name) => /^(sessions|tool-results)./.test(name))).toEqual([]);
  });
});

describe.skipIf(isWindows)('termination', () => {
  test('Ctrl+C during a reply saves the turn as cancelled, and the session can be continued', async () => {
    const { fake, run, start, openLatestSession } = await startProject();
    fake.queue(createPendingReply('Thinking about'));
    const { child, ended } = start(['-o', 'json', '-p', 'go']);
    await vi.waitUntil(() => fake.requests.length, WAIT_OPTIONS);
    child.kill('SIGINT');
    const { stdout, code } = await ended;
    expect([JSON.parse(stdout).stop_reason, code]).toEqual(['cancelled', 130]);
    expect(openLatestSession().events.at(-1)).toMatchObject({ type: 'turn_end', ending: 'cancelled' });
    expect((await run(['--continue', '-p', 'again'])).stdout).toBe('Done.\n');
  });

  test.each([
    ['Ctrl+C ends a running command', {}],
    ['a background job ends with the run', { background: true }],
  ])('%s', async (_, input) => {
    const { fake, start, directory } = await startProject();
    const pidFile = join(directory, 'pid');
    const pid = () => existsSync(pidFile) && Number(readFileSync(pidFile, 'utf8'));
    fake.queue({ calls: [{ name: 'shell', input: { command: 'echo $$ > pid; exec sleep 100', ...input } }] });
    fake.respond = () => ({ text: 'Started.', wait: vi.waitUntil(pid, WAIT_OPTIONS) });
    const { child, ended } = start(['--yes', '-p', 'go']);
    await vi.waitUntil(pid, WAIT_OPTIONS);
    if (!input.background) child.kill('SIGINT');
    await ended;
    await expect.poll(() => isRunning(pid()), WAIT_OPTIONS).toBe(false);
  });

  test.skipIf(isWindows)('a job terminated at exit is reported to the user and the model', async () => {
    const { fake, run } = await startProject();
    fake.queue({ calls: [{ name: 'shell', input: { command: 'sleep 100', timeout: 0.1 } }] });
    expect((await run(['--yes', '-p', 'Build'])).stderr).toContain('stopped 1 running command: "');
    await run(['--continue', '-p', 'Is it done?']);
    expect(fake.requests.at(-1).text).toMatch(/stopped 1 running command: ".*Is it done/s);
    expect(fake.requests.at(-1).extendsPrevious).toBe(true);
  });
});

describe('slash commands', () => {
  const requiresBrowser = ({ name }) => name === 'login';

  test('every command runs through -p, and a report creates no session', { timeout: 120_000 }, async () => {
    const { fake, run, openLatestSession } = await startProject();
    await run(['--model', MODEL, '-p', '/status']);
    expect(listSessionFiles()).toEqual([]);
    await run(['-p', 'hello']);
    const { id } = openLatestSession();
    const promptCommandNames = ['init', 'review'];
    for (const { name } of builtInCommands.filter((command) => !requiresBrowser(command))) {
      // /doctor sends requests of its own, and has its own tests.
      if (promptCommandNames.includes(name) || name === 'doctor') continue;
      const { stdout, stderr, code } = await run(['--resume', id, '-p', `/${name}`]);
      expect({ name, stderr, code }).toEqual({ name, stderr: '', code: 0 });
      expect(stdout.trim()).not.toBe('');
      expect(stdout).not.toMatch(/undefined|NaN|\[object/);
    }
    expect(fake.requests).toHaveLength(1);
    for (const name of promptCommandNames) expect((await run(['-p', `/${name}`])).code).toBe(0);
    expect(fake.requests).toHaveLength(1 + promptCommandNames.length);
    expect((await run(['cache-report'])).stdout).toMatch(/cache/i);
  });

  test('/new and /resume select the session that --continue opens', async () => {
    const { fake, run, openLatestSession } = await startProject();
    await run(['-p', 'apples']);
    const { id } = openLatestSession();
    await run(['-p', '/new']);
    await run(['--continue', '-p', 'pears']);
    expect(fake.requests.at(-1).text).not.toContain('apples');
    await run(['-p', `/resume ${id}`]);
    expect(openLatestSession().id).toBe(id);
  });

  test('a mistyped command is bad usage, and a path is a prompt', async () => {
    const { run } = await startProject();
    expect(await run(['-p', '/compcat'])).toMatchObject({ code: 2, stderr: expect.stringContaining('/compact?') });
    expect((await run(['-p', '/usr/bin/x fails'])).stdout).toBe('Done.\n');
  });

  test('a setting changed during a turn applies to its next request', async () => {
    const { fake, run } = await startProject();
    fake.respond = async () => {
      fake.respond = () => ({ text: 'Done.' });
      await run(['config', 'set', 'maxOutputTokens', '2k']);
      return { calls: [{ name: 'list_files', input: {} }] };
    };
    await run(['--model', MODEL, '-p', 'go']);
    expect(fake.requests.map(({ body }) => body.max_tokens)).toEqual([128_000, 2000]);
  });

  test('an MCP prompt works as a first message, once its server is approved', async () => {
    const { fake, run, directory } = await startProject();
    const server = createRequire(import.meta.url).resolve('@modelcontextprotocol/server-everything/dist/index.js');
    const mcpServers = { demo: { command: process.execPath, args: [server] } };
    writeFileSync(join(directory, '.mcp.json'), JSON.stringify({ mcpServers }));
    expect(await run(['-p', '/demo:simple-prompt'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('--yes'),
    });
    expect(await run(['--yes', '-p', '/demo:simple-prompt'])).toMatchObject({ stdout: 'Done.\n', code: 0 });
    expect(fake.requests[0].text).toMatch(/simple prompt/i);
  });

  test('/mcp and resource mentions work, and a disabled server stays disabled', async () => {
    const { fake, run, directory } = await startProject();
    writeFileSync(join(directory, '.mcp.json'), JSON.stringify({ mcpServers: { now: defineCurrentServer() } }));
    expect((await run(['--yes', '-p', '/mcp'])).stdout).toMatch(/now +ready[^]*~\d+ tokens/);
    await run(['--yes', '-p', 'Follow @now:docs://guide']);
    expect(fake.requests[0].text).toContain('GUIDE_TEXT');
    await run(['-p', '/mcp disable now']);
    expect((await run(['--yes', '-p', '/mcp'])).stdout).toMatch(/now +disabled/);
  });

  test('an export holds no provider key', async () => {
    const { run } = await startProject();
    await run(['-p', `my key is ${KEY}`]);
    const { stdout } = await run(['--continue', '-p', '/export']);
    expect(stdout).toContain('my key is');
    expect(stdout).not.toContain(KEY);
  });
});
