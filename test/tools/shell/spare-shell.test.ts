// After a command, a shell is started for the next one. It must behave like a shell that starts with its command.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createToolHarness } from '../harness';

const POLL_OPTIONS = { timeout: 20_000 };

const listChildShells = () =>
  spawnSync('pgrep', ['-P', String(process.pid), '-f', 'lw_line'], { encoding: 'utf8' }).stdout.match(/\d+/g) ?? [];

async function startSpareShell(firstCommand = 'true') {
  const harness = createToolHarness();
  const run = (command) => harness.text('shell', { command });
  const earlierPids = listChildShells();
  await run(firstCommand);
  const pid = await vi.waitUntil(() => listChildShells().find((other) => !earlierPids.includes(other)), POLL_OPTIONS);
  return { harness, run, pid };
}

test('the next command runs in the spare shell, with no arguments and no input', async () => {
  const { run, pid } = await startSpareShell();
  expect(await run('echo $$ $#; cat')).toBe(`${pid} 0\n`);
});

test('quotes, line breaks, control characters and a long here-document arrive unchanged', async () => {
  const { harness, run } = await startSpareShell();
  const content = ` 'a' "$1" $& \\\n\\' \`b\` \u0001\u007f\r\n\n\t😀 ${'x'.repeat(200_000)}\\\n`;
  await run(`cat > file <<'END'\n${content}END\n`);
  expect(readFileSync(harness.path('file'), 'utf8')).toBe(content);
});

test('a command with a NUL character does not run', async () => {
  const { harness, run } = await startSpareShell();
  await expect(run('tou\0ch ran')).rejects.toThrow('NUL character');
  expect(existsSync(harness.path('ran'))).toBe(false);
});

test('a changed environment applies to the next command', async () => {
  const { run } = await startSpareShell();
  vi.stubEnv('CHANGED', 'yes');
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await run('echo $CHANGED')).toBe('yes\n');
});

test('a replaced working directory applies to the next command', async () => {
  const { harness, run } = await startSpareShell();
  spawnSync('sh', ['-c', 'rm -r "$0" && mkdir "$0" && touch "$0/new"', harness.directory]);
  expect(await run('ls')).toBe('new\n');
});

test('a killed spare shell is replaced, and closing the workspace ends the next one', async () => {
  const { harness, run, pid } = await startSpareShell();
  process.kill(Number(pid), 'SIGKILL');
  await vi.waitUntil(() => spawnSync('ps', ['-p', pid]).status !== 0, POLL_OPTIONS);
  const earlierPids = listChildShells();
  expect(await run('echo ok')).toBe('ok\n');
  const nextPid = await vi.waitUntil(
    () => listChildShells().find((other) => !earlierPids.includes(other)),
    POLL_OPTIONS,
  );
  await harness.jobs.stopAll();
  await vi.waitUntil(() => !listChildShells().includes(nextPid), POLL_OPTIONS);
});
