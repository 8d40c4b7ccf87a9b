// Installs the command line outside the checkout, as users do. Needs git and the npm registry.
import { cpSync, existsSync, readdirSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { CHECKOUT } from '../../scripts/launch/programs.js';
import { startFakeProvider } from '../fake-provider';
import { runProgram } from '../support/cli';
import { createTempDirectory } from '../support/isolate';
import { MAIN_JOB_FILES, MAIN_JOB_PROMPT, MAIN_JOB_REPLY, NEEDLE, queueMainJob } from '../support/main-job';

const INSTALL_MS = 600_000;
/** npm needs the developer's own settings and cache, and a production build. */
const env = { HOME: userInfo().homedir, NODE_ENV: undefined };

async function runSuccessfully(cwd, program, ...args) {
  const { stdout, stderr, code } = await runProgram(program, args, { cwd, env });
  expect(code, stderr).toBe(0);
  return stdout;
}

/** A repository of the checkout as it is now, uncommitted changes included. */
const repository = createTempDirectory();
beforeAll(async () => {
  const listed = await runSuccessfully(CHECKOUT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const file of listed.split('\0').filter((file) => file && existsSync(join(CHECKOUT, file)))) {
    cpSync(join(CHECKOUT, file), join(repository, file));
  }
  const settings = ['user.name=test', 'user.email=test@localhost', 'commit.gpgsign=false'].flatMap((each) => [
    '-c',
    each,
  ]);
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Snapshot']])
    await runSuccessfully(repository, 'git', ...settings, ...args);
});

async function expectMainJob(program) {
  const fake = await startFakeProvider();
  onTestFinished(fake.close);
  const cwd = createTempDirectory();
  for (const [name, text] of Object.entries(MAIN_JOB_FILES)) writeFileSync(join(cwd, name), text);
  const options = { cwd, env: { ANTHROPIC_API_KEY: 'a-test-key', ANTHROPIC_BASE_URL: fake.url } };

  queueMainJob(fake);
  const { stdout, stderr, code } = await runProgram(program, ['--yes', '-p', MAIN_JOB_PROMPT], options);
  expect({ code, reply: stdout.trim() }, stderr).toEqual({ code: 0, reply: MAIN_JOB_REPLY });
  expect(fake.requests.map(({ text }) => text.includes(NEEDLE))).toEqual([false, false, false, false, true]);

  // These need what is not plain JavaScript: ripgrep, and the shell parser that decides approvals.
  await runProgram(program, ['config', 'set', 'allowCommands', '["node"]'], options);
  fake.queue({
    calls: [
      { name: 'grep', input: { pattern: 'exports' } },
      { name: 'shell', input: { command: 'node -p 1234567+1' } },
    ],
  });
  await runProgram(program, ['--continue', '-p', 'Look again.'], options);
  const results = JSON.stringify(fake.requests.at(-1).body.messages.at(-1));
  expect(results).toContain('greet.js');
  expect(results).toContain('1234568');
  expect(fake.requests.every((request) => request.extendsPrevious && !request.rejected)).toBe(true);
}

test("it runs the main job when installed from npm pack's tarball", { timeout: INSTALL_MS }, async () => {
  const prefix = createTempDirectory();
  await runSuccessfully(CHECKOUT, 'npm', 'pack', '--pack-destination', prefix);
  await runSuccessfully(
    prefix,
    'npm',
    'install',
    '--global',
    '--prefix',
    prefix,
    '--no-audit',
    `./${readdirSync(prefix)[0]}`,
  );
  const installed = readdirSync(join(prefix, 'lib/node_modules/longwick'));
  expect(installed.filter((name) => !/^(dist|node_modules|package\.json|LICENSE|\w+\.md)$/.test(name))).toEqual([]);
  await expectMainJob(join(prefix, 'bin/longwick'));
});

test('it runs the main job when installed from a git URL', { timeout: INSTALL_MS }, async () => {
  const project = createTempDirectory();
  writeFileSync(join(project, 'package.json'), '{}');
  await runSuccessfully(project, 'npm', 'install', '--no-audit', `git+${pathToFileURL(repository)}`);
  await expectMainJob(join(project, 'node_modules/.bin/longwick'));
});
