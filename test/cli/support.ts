import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { onTestFinished } from 'vitest';
import { openSession, listSessionFiles } from '../../extension/session/store';
import { getConfigPath } from '../../extension/base/directories';
import { type FakeOptions, startFakeProvider } from '../fake-provider';
import { getCliPath, runCli } from '../support/cli';
import { createTempDirectory } from '../support/isolate';

export const MODEL = 'anthropic/claude-sonnet-5-5';
export const KEY = 'test-key-0123456789';

export const createShellCall = (command: string) => ({ name: 'shell', input: { command } });

export function saveSettings(settings: object | string) {
  mkdirSync(getConfigPath(), { recursive: true });
  writeFileSync(getConfigPath('settings.json'), typeof settings === 'string' ? settings : JSON.stringify(settings));
}

/** Creates an empty project and a fake provider, and returns functions that run the command line against them. */
export async function startProject(options: FakeOptions = {}) {
  const fake = await startFakeProvider({ apiKey: KEY, ...options });
  onTestFinished(fake.close);
  const directory = createTempDirectory();
  const env = { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: fake.url };

  const run = (args: string[], options: { env?: object; stdin?: string | Buffer } = {}) =>
    runCli(args, { ...options, cwd: directory, env: { ...env, ...options.env } });

  /** For tests that act on the process while it runs. */
  function startProcess(
    args: string[],
    { nodeArgs = [], extraEnv = {} }: { nodeArgs?: string[]; extraEnv?: object } = {},
  ) {
    const child = spawn(process.execPath, [...nodeArgs, getCliPath(), ...args], {
      cwd: directory,
      env: { ...process.env, ...env, ...extraEnv },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    onTestFinished(() => void child.kill('SIGKILL'));
    const output = { stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
    return { child, ended: once(child, 'close').then(([code, signal]) => ({ ...output, code, signal })) };
  }

  return {
    fake,
    directory,
    env,
    run,
    start: startProcess,
    openLatestSession: () => openSession(listSessionFiles([directory])[0].id),
  };
}

/** A reply that never ends. */
export const createPendingReply = (text: string) => ({ text, wait: new Promise(() => {}) });
