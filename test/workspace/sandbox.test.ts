// The parts of the sandbox that need no bubblewrap. test/servers runs the real one.
import { existsSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { loadDeniedPaths } from '../../extension/permissions/denied-paths';
import { settingsSchema } from '../../extension/settings/schema';
import { PathScanner } from '../../extension/workspace/sandbox/path-scanner';
import { buildPolicy } from '../../extension/workspace/sandbox/policy';
import { probeSandbox } from '../../extension/workspace/sandbox/probe';
import { buildSeatbeltParameters, seatbeltBackend } from '../../extension/workspace/sandbox/seatbelt';
import { createSandboxEnvironment } from '../../extension/workspace/sandbox/toolchains';
import { startAgent } from '../support/agent';
import { writeFiles } from '../support/fixtures';
import { createTempDirectory } from '../support/isolate';

const SHELL = { program: '/bin/bash', args: ['-c', 'true'], env: {} };

async function createPolicy(access) {
  writeFiles(homedir(), {
    '.nvm/nvm.sh': '',
    '.cargo/bin/cargo': '',
    '.cargo/credentials.toml': '',
    '.local/state/longwick/x': '',
  });
  const directory = writeFiles(join(homedir(), 'app [1]'), {
    '.git/config': '',
    'web/.env': '',
    '.vscode/tasks.json': '',
  });
  const [cacheDirectory, temporaryDirectory, controlDirectory] = Array.from({ length: 3 }, createTempDirectory);
  const workspace = { folders: [directory] };
  const input = {
    ...workspace,
    access,
    settings: settingsSchema.parse({}),
    denied: await loadDeniedPaths(workspace),
    env: {},
    cacheDirectory,
    temporaryDirectory,
    controlDirectory,
  };
  return { ...input, directory, ...(await buildPolicy(input, new PathScanner())) };
}

test('the macOS configuration confines reads, writes and the network', async () => {
  const { policy, directory, cacheDirectory, temporaryDirectory } = await createPolicy('workspace-write');
  const proxy = { port: 4321, token: 'token' };
  const { readConfig, writeConfig, ...rest } = buildSeatbeltParameters(policy, SHELL, proxy);
  expect(rest).toMatchObject({
    needsNetworkRestriction: true,
    httpProxyPort: 4321,
    proxyAuthToken: 'token',
    allowUnixSockets: [temporaryDirectory],
  });
  expect(writeConfig.literalAllowOnly).toEqual([cacheDirectory, directory, temporaryDirectory]);
  expect(writeConfig.literalDenyWithinAllow).toEqual(
    expect.arrayContaining(['.git', '.vscode', 'web/.env'].map((name) => join(directory, name))),
  );
  expect(writeConfig.literalDenyWithinAllow).not.toContain(homedir());
  expect(readConfig.literalDenyOnly).toEqual(
    expect.arrayContaining([
      '/Users',
      homedir(),
      join(homedir(), '.local/state/longwick'),
      join(directory, 'web/.env'),
    ]),
  );
  expect(readConfig.literalAllowWithinDeny.filter((path) => path.startsWith(homedir()))).toEqual([
    join(homedir(), '.nvm'),
    join(homedir(), '.cargo/bin'),
    directory,
  ]);

  const [, line] = (await seatbeltBackend.createWrapper(policy, directory, proxy))(SHELL).args;
  const readRules = line.slice(line.indexOf('; File read'), line.indexOf('; File write'));
  // In a profile the last matching rule applies, so the secret must be denied after the workspace is allowed.
  expect(readRules.indexOf(`(subpath "${directory}")`)).toBeGreaterThan(0);
  expect(readRules.slice(readRules.indexOf(`(subpath "${directory}")`))).toMatch(/\(deny file-read\*[^]*web\/\.env/);
  expect(line).not.toContain('(allow network*)');
});

test('the read-only macOS configuration has no network and no writable workspace', async () => {
  const { policy, cacheDirectory, temporaryDirectory } = await createPolicy('read-only');
  const parameters = buildSeatbeltParameters(policy, SHELL);
  expect(parameters.writeConfig.literalAllowOnly).toEqual([cacheDirectory, temporaryDirectory]);
  expect([parameters.httpProxyPort, parameters.allowLocalBinding]).toEqual([undefined, undefined]);
});

test('the environment loses credentials and keeps other variables', () => {
  const kept = {
    PATH: '/bin',
    PWD: '/x',
    KEYBOARD: 'us',
    GIT_AUTHOR_NAME: 'A',
    GIT_CONFIG_KEY_0: 'a.b',
    API_URL: 'http://a:1/',
  };
  const removed = {
    GITHUB_TOKEN: 'x',
    AWS_SECRET_ACCESS_KEY: 'x',
    PGPASSWORD: 'x',
    SSH_AUTH_SOCK: 'x',
    DATABASE_URL: 'postgres://a:b@c/d',
  };
  const env = createSandboxEnvironment({ ...kept, ...removed }, homedir(), '/cache');
  expect(env).toMatchObject(kept);
  expect(Object.keys(removed).filter((name) => name in env)).toEqual([]);
});

test('a cached scan finds a secret file that was created later', async () => {
  const directory = writeFiles(createTempDirectory(), { 'a/b/c.txt': '' });
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 60_000 });
  onTestFinished(() => void vi.useRealTimers());
  const [scanner, denied] = [new PathScanner(), await loadDeniedPaths({ folders: [directory] })];
  const listHiddenPaths = async () => (await scanner.scanRoots(new Map([[directory, Infinity]]), denied)).hiddenPaths;
  expect(await listHiddenPaths()).toEqual([]);
  await new Promise((resolve) => setTimeout(resolve, 20));
  writeFileSync(join(directory, 'a/b/.env'), '');
  expect(await listHiddenPaths()).toEqual([join(directory, 'a/b/.env')]);
});

test('without a sandbox, auto accepts edits, runs no command and warns once', async () => {
  const { agent, fake, host, directory, live } = await startAgent({ settings: { approvals: 'auto' } });
  host.workspace.probeSandbox = async () => ({ unavailableReason: 'The sandbox needs bubblewrap.' });
  for (const name of ['first', 'second']) {
    const calls = [
      { name: 'write_file', input: { path: name, content: 'x' } },
      { name: 'shell', input: { command: 'touch made' } },
    ];
    fake.queue({ calls }, { text: 'Done.' });
    await agent.send({ text: 'Go.' });
  }
  expect(['first', 'second', 'made'].map((name) => existsSync(join(directory, name)))).toEqual([true, true, false]);
  expect(live.filter(({ type }) => type === 'warning')).toMatchObject([
    { text: expect.stringMatching(/acceptEdits.*needs bubblewrap/) },
  ]);
});

test.runIf(process.platform === 'linux')('the probe names missing programs, and runs an installed bwrap', async () => {
  const directory = createTempDirectory();
  vi.stubEnv('PATH', directory);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await probeSandbox()).toEqual({ unavailableReason: expect.stringContaining('bubblewrap and socat') });
  for (const name of ['bwrap', 'socat'])
    writeFileSync(join(directory, name), '#!/bin/sh\necho no namespaces >&2; exit 1', { mode: 0o755 });
  expect(await probeSandbox()).toEqual({ unavailableReason: expect.stringContaining('no namespaces') });
});

test('a workspace that contains the home directory has no sandbox', async () => {
  const { agent, host } = await startAgent();
  host.workspace.folders = [homedir()];
  expect(await agent.workspace.sandbox.getUnavailableReason()).toContain('home directory');
});
