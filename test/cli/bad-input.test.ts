import { beforeAll, expect, test } from 'vitest';
import { getCliPath } from '../support/cli';
import { MODEL, saveSettings, startProject } from './support';

beforeAll(() => void getCliPath(), 120_000);

const createExpectedFailure = (message, code = 1) => ({ stdout: '', stderr: expect.stringMatching(message), code });

test.each([
  ['no key at all', [], { ANTHROPIC_API_KEY: '' }, /ANTHROPIC_API_KEY/],
  ["no key for the model's provider", ['--model', MODEL], { ANTHROPIC_API_KEY: '' }, /ANTHROPIC_API_KEY/],
  ['a wrong key', [], { ANTHROPIC_API_KEY: 'wrong-key-123456' }, /key.*ANTHROPIC_API_KEY/s],
  ['an unknown model', ['--model', 'anthropic/claude-nine'], {}, /claude-nine.*\/model/s],
  ['an unknown provider', ['--model', 'antropic/x'], {}, /antropic.*anthropic/s],
  ['nothing to continue', ['--continue'], {}, /No session is saved.*Leave out --continue/],
  ['an unknown session', ['--resume', 'nope'], {}, /no saved session "nope".*\/resume/],
])(
  '%s: the error names the cause and the remedy, and a piped prompt is printed back',
  async (_, args, env, message) => {
    const { run, openLatestSession } = await startProject();
    const result = await run([...args, '-p', '-'], { env, stdin: 'my long prompt' });
    expect(result).toEqual(createExpectedFailure(message));
    expect(result.stderr).not.toMatch(/\n\s+at |wrong-key-123456/);
    if (!result.stderr.includes('my long prompt'))
      expect(openLatestSession().events).toContainEqual(
        expect.objectContaining({ type: 'user', text: 'my long prompt' }),
      );
  },
);

test('the error names an unreachable server after the retries', { timeout: 90_000 }, async () => {
  const { fake, run } = await startProject();
  await fake.close();
  const result = await run(['-p', 'hi']);
  expect(result).toEqual(createExpectedFailure(/Retrying in/));
  expect(result.stderr.match(/^longwick: .*/m)[0]).toContain(new URL(fake.url).host);
});

test('a failure is still one JSON object', async () => {
  const { run } = await startProject();
  for (const extraArgs of [
    ['--resume', 'nope'],
    ['--model', 'anthropic/claude-nine'],
  ]) {
    const { stdout, code } = await run([...extraArgs, '-o', 'json', '-p', 'hi']);
    expect(code).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({
      result: '',
      stop_reason: 'error',
      error: expect.stringMatching(/n.[pn]e/),
    });
  }
});

test('a bad setting stops the run before anything is sent, and either config command repairs it', async () => {
  const { fake, run } = await startProject();
  saveSettings('{ "foldEarly": "no", "compactAt": -1, "maxCost": 5 }');
  expect(await run(['-p', 'hi'])).toEqual(
    createExpectedFailure(/settings\.json: "maxCost" is not a setting.*config unset/),
  );
  await run(['config', 'unset', 'maxCost']);
  expect(await run(['-p', 'hi'])).toEqual(createExpectedFailure(/compactAt: .*config unset/));
  expect(fake.requests).toEqual([]);
  await run(['-p', '/config unset compactAt']);
  await run(['config', 'set', 'foldEarly', 'off']);
  expect((await run(['config', 'get', 'foldEarly'])).stdout).toBe('false\n');
  expect((await run(['-p', 'hi'])).code).toBe(0);
});

test('invalid tool arguments are reported to the model, and the turn continues', async () => {
  const { fake, run } = await startProject();
  fake.queue({ calls: [{ name: 'read_file', input: { file: 'a.txt' } }] });
  expect(await run(['-p', 'read'])).toMatchObject({ stdout: 'Done.\n', code: 0 });
  expect(fake.requests[1].text).toMatch(/Bad arguments for read_file.*path/s);
});

test.each([
  [['--frobnicate'], '', /Unknown option --frobnicate/],
  [['config', 'set', 'foldEarly'], '', /Usage: longwick config/],
  [['config', 'set', 'foldEarly', 'maybe'], '', /Nothing was saved/],
  [['config', 'get', 'fold'], '', /Did you mean foldEarly/],
  [['-p', '/autocompact 10k'], '', /smallest cap is 50k/],
  [['-p', '-'], '\n', /was empty/],
  [['-p', '-'], 'a\0b', /not UTF-8 text/],
])('%j is bad usage', async (args, stdin, message) => {
  const { run } = await startProject();
  expect(await run(args, { stdin })).toEqual(createExpectedFailure(message, 2));
});

test('a prompt past the limit is refused', async () => {
  const { run } = await startProject();
  expect(await run(['-p', '-'], { stdin: Buffer.alloc(11_000_000, 'a') })).toEqual(
    createExpectedFailure(/over 10 MB/, 2),
  );
});

test.each(['{ "autoCompactWindow": 30000 }', '{ "providers": 3 }', '{ "model": '])(
  'slash commands run with the invalid settings file %s, and the cause is printed',
  { timeout: 60_000 },
  async (settings) => {
    const { run } = await startProject();
    saveSettings(settings);
    for (const command of ['/help', '/config', '/new', '/status', '/cost']) {
      const result = await run(['-p', command]);
      expect(result, command).toMatchObject({ code: 0, stderr: expect.stringContaining('settings.json') });
    }
  },
);
