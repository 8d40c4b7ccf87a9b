import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { createToolHarness, writeFiles } from '../harness';

afterEach(() => vi.unstubAllEnvs());

function writeProfile(text) {
  vi.stubEnv('SHELL', '/bin/bash');
  writeFiles(process.env.HOME, { '.bash_profile': text, 'tools/greet': 'echo hello' });
}

async function resolveInNewModule() {
  vi.resetModules();
  const { addLoginPath, waitForLoginPath } = await import('../../../extension/workspace/processes/login-path');
  await waitForLoginPath();
  return addLoginPath({ PATH: '/inherited' }).PATH;
}

test('finds a program that only a noisy profile puts on PATH', async () => {
  writeProfile('printf banner; read answer; chmod +x ~/tools/greet; PATH=~/tools:$PATH');
  expect(await createToolHarness().text('shell', { command: 'greet' })).toBe('hello\n');
});

test('runs the profile once across processes, and keeps inherited directories first', async () => {
  writeProfile('echo run >> ~/runs; PATH=/from-profile:.');
  expect(await resolveInNewModule()).toBe('/inherited:/from-profile');
  expect(await resolveInNewModule()).toBe('/inherited:/from-profile');
  expect(readFileSync(join(process.env.HOME, 'runs'), 'utf8')).toBe('run\n');
});

test('keeps the inherited PATH when the profile blocks', async () => {
  writeProfile('sleep 8');
  expect(await resolveInNewModule()).toBe('/inherited');
});
