import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { homedir, userInfo } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CHECKOUT } from '../../scripts/launch/programs.js';
import { writeFiles } from '../support/fixtures';
import { createTempDirectory } from '../support/isolate';
import { commitAll, runGit } from '../support/git';
import { startSandboxedAgent } from './sandbox-support';

const files = { 'a.txt': 'a\n' };

test.each(['ask', 'acceptEdits', 'auto'])('readers do not ask in %s', async (approvals) => {
  const { directory, runCommand, requests } = await startSandboxedAgent({ files, settings: { approvals } });
  commitAll(directory);
  writeFiles(directory, { 'a.txt': 'b\n' });
  expect(
    await runCommand('git status --short && git -C . diff | grep "^+b" && ls *.txt | sort && sed -n 1p a.txt'),
  ).toBe(' M a.txt\n+b\na.txt\nb\n');
  expect(await runCommand("sed -n 'w copy' a.txt")).toContain('read-only sandbox');
  expect(requests).toEqual([]);
});

test('outside auto, an approved command runs outside the sandbox, and in allowAll a reader does too', async () => {
  const { agent, runCommand, requests, user } = await startSandboxedAgent({ settings: { approvals: 'ask' } });
  user.response = { allow: true };
  await runCommand('echo outside > ~/made');
  expect(requests).toMatchObject([{ offersAuto: true }]);
  agent.approvals.mode = 'allowAll';
  expect(await runCommand('cat ~/made')).toBe('outside\n');
});

test.each([
  ['session', 'ask'],
  ['default', 'auto'],
])('the answer auto: %s sandboxes the pending command', async (auto, expectedDefault) => {
  const { agent, host, runCommand, user } = await startSandboxedAgent({ settings: { approvals: 'ask' } });
  user.response = { allow: true, auto };
  expect(await runCommand('touch ~/made')).toContain('unsandboxed_reason');
  expect([agent.approvals.mode, host.settings.get().approvals]).toEqual(['auto', expectedDefault]);
});

test.each(['ask', 'auto', 'allowAll'])('plan mode runs any command read-only in %s', async (approvals) => {
  const { agent, directory, runCommand, requests } = await startSandboxedAgent({ settings: { approvals } });
  agent.setPlanMode(true);
  expect(await runCommand('node -p 6*7')).toBe('42\n');
  expect(await runCommand('touch made')).toContain('read-only sandbox');
  expect(await runCommand('touch made', { unsandboxed_reason: 'To write.' })).toContain('plan mode is on');
  expect([existsSync(join(directory, 'made')), requests]).toEqual([false, []]);
});

test('unsandboxed_reason asks until its prefix is allowed, and an allowed prefix alone stays sandboxed', async () => {
  const { directory, runCommand, requests, user } = await startSandboxedAgent({ files });
  commitAll(directory);
  writeFiles(homedir(), { '.gitconfig': '[user]\nname = Test\nemail = test@example.com\n' });
  const buildCommit = (subject) =>
    `git commit --allow-empty -m "$(cat <<'EOF'\n${subject}\n\nIt's a (long) $body.\nEOF\n)"`;
  const options = { unsandboxed_reason: 'It writes to .git.' };
  expect(await runCommand(buildCommit('Refused'), options)).toContain('the user refused');
  user.response = { allow: true, always: true };
  await runCommand(buildCommit('First'), options);
  await runCommand(buildCommit('Second'), options);
  expect(await runCommand(buildCommit('Blocked'))).toContain('unsandboxed_reason');
  expect(requests.map(({ always }) => always)).toEqual(['git commit', 'git commit']);
  expect(runGit(directory, 'log', '--format=%s')).toBe('Second\nFirst\nInitial commit\n');
});

test('a new host asks once, and a refused or denied host is not contacted', async () => {
  let requestCount = 0;
  const server = createServer((_, response) => response.end(`response ${++requestCount}\n`)).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const host = `127.0.0.1:${server.address().port}`;
  const { directory, runCommand, requests, user } = await startSandboxedAgent();
  const command = `curl -sS --noproxy '' http://${host}/`;
  expect(await runCommand(command)).toContain(`blocked the connection to ${host}`);
  user.response = { allow: true };
  expect(await runCommand(command)).toBe('response 1\n');
  expect(await runCommand(`${command} --proxytunnel`)).toBe('response 2\n');
  expect(requests.map(({ permission }) => permission)).toMatchObject(Array(2).fill({ kind: 'host', host, command }));
  writeFiles(directory, { '.claude/settings.json': '{"permissions":{"deny":["WebFetch(domain:127.0.0.1)"]}}' });
  expect(await runCommand(command)).toContain('denies this');
  expect(requestCount).toBe(2);
});

test('sandbox.allowRead and sandbox.allowWrite add paths, without the secret files in them', async () => {
  writeFiles(homedir(), { 'sdk/data': 'data\n', 'sdk/.env': 'secret', 'out/old': '' });
  const settings = { 'sandbox.allowRead': ['~/sdk', '.env.test'], 'sandbox.allowWrite': [join(homedir(), 'out')] };
  const { runCommand } = await startSandboxedAgent({ settings, files: { '.env.test': 'test\n' } });
  expect(await runCommand('cat ~/sdk/data .env.test | tee ~/out/new')).toBe('data\ntest\n');
  expect(readFileSync(join(homedir(), 'out/new'), 'utf8')).toBe('data\ntest\n');
  for (const command of ['touch ~/sdk/new', 'cat ~/sdk/.env', 'echo > .env.test'])
    expect(await runCommand(command)).toContain('unsandboxed_reason');
});

test('deny rules apply to what a script accesses', async () => {
  const permissions = { deny: ['Read(./data/private/**)', 'Read(*.csv)', 'Edit(./a.txt)'] };
  const script = 'mv data moved; cat data/private/x moved/private/x list.csv; echo changed > a.txt; cat a.txt';
  const { directory, runCommand } = await startSandboxedAgent({
    files: {
      ...files,
      'data/private/x': 'confidential',
      'list.csv': 'confidential',
      'run.sh': script,
      '.claude/settings.json': JSON.stringify({ permissions }),
    },
  });
  const result = await runCommand('sh run.sh');
  expect(result).toContain('unsandboxed_reason');
  expect(result).not.toContain('confidential');
  expect(existsSync(join(directory, 'moved'))).toBe(false);
  expect(readFileSync(join(directory, 'a.txt'), 'utf8')).toBe('a\n');
});

test('git does not report a tracked secret file as changed, and asks before it prints one', async () => {
  const { directory, runCommand, requests } = await startSandboxedAgent({
    files: { ...files, '.npmrc': 'confidential', '.aws/config': 'confidential' },
  });
  commitAll(directory);
  expect(await runCommand('git status --short; git diff')).toBe('[exit 0]');
  expect(await runCommand('git show HEAD:.npmrc')).toContain('the user refused');
  expect(requests).toMatchObject([{ warning: expect.stringContaining('.npmrc') }]);
});

test.each([
  ['a linked worktree', '.'],
  ['a subdirectory of a linked worktree', 'web'],
])('git works in %s', async (_, subdirectory) => {
  const { directory, host, runCommand } = await startSandboxedAgent({
    files: { ...files, '.npmrc': '', 'web/b.txt': '' },
  });
  commitAll(directory);
  const worktree = join(createTempDirectory(), 'worktree');
  runGit(directory, 'worktree', 'add', '-q', worktree);
  host.workspace.folders = [join(worktree, subdirectory)];
  expect(await runCommand('touch new; git status --short; git log --format=%s')).toBe('?? new\nInitial commit\n');
  expect(await runCommand('git add new')).toContain('unsandboxed_reason');
});

test('git does not print the tracked secret file of a nested repository', async () => {
  const { directory, runCommand } = await startSandboxedAgent({ files: { 'service/.env': 'confidential' } });
  commitAll(join(directory, 'service'));
  expect(await runCommand('git -C service diff')).toBe('[exit 0]');
});

test('a .git file that names an unrelated repository does not make it readable', async () => {
  const otherDirectory = writeFiles(createTempDirectory(), files);
  commitAll(otherDirectory);
  const { runCommand } = await startSandboxedAgent({ files: { '.git': `gitdir: ${otherDirectory}/.git` } });
  expect(await runCommand('git log')).toContain('not a git repository');
});

test('source files under .claude/worktrees are writable, and their protected paths are not', async () => {
  const root = '.claude/worktrees/feature';
  const { runCommand, callTool, requests } = await startSandboxedAgent({
    files: { [`${root}/a.txt`]: '', [`${root}/.vscode/tasks.json`]: '' },
  });
  expect(await runCommand(`echo b > ${root}/a.txt; cat ${root}/a.txt`)).toBe('b\n');
  expect((await callTool('write_file', { path: `${root}/b.txt`, content: 'b' })).isError).toBeFalsy();
  for (const path of [`${root}/.vscode/tasks.json`, '.claude/settings.json'])
    expect(await runCommand(`touch ${path}`)).toContain('Read-only');
  expect(requests).toEqual([]);
});

test('compilers, multiprocessing and toolchains under the home directory work', async () => {
  const toolchain = writeFiles(join(homedir(), 'tools/sdk'), {
    'bin/greet': '#!/bin/sh\ncat "${0%/*}/../lib/text"',
    'lib/text': 'hello\n',
  });
  chmodSync(join(toolchain, 'bin/greet'), 0o755);
  vi.stubEnv('PATH', `${toolchain}/bin:${CHECKOUT}/node_modules/.bin:${process.env.PATH}`);
  vi.stubEnv('RUSTUP_HOME', process.env.RUSTUP_HOME ?? join(userInfo().homedir, '.rustup'));
  onTestFinished(() => void vi.unstubAllEnvs());
  const { runCommand, requests } = await startSandboxedAgent({
    settings: { 'sandbox.allowRead': [join(CHECKOUT, 'node_modules')] },
    files: {
      'main.c': '#include <stdio.h>\nint main() { puts("c"); }',
      'main.ts': 'console.log("ts" as string);',
      'main.py':
        'import multiprocessing as m\nif __name__ == "__main__":\n  with m.Manager() as g, m.Pool(2) as p: print(g.list(p.map(abs, [-1, -2])))',
      'Cargo.toml': '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"',
      'src/main.rs': 'fn main() { println!("rust"); }',
    },
  });
  expect(await runCommand('greet; cc main.c && ./a.out; python3 main.py; cargo run -q; tsx main.ts')).toBe(
    'hello\nc\n[1, 2]\nrust\nts\n',
  );
  expect(requests).toEqual([]);
});

test("the note on a background job's end names what the sandbox blocked", async () => {
  const { agent, directory, fake, callTool, runCommand } = await startSandboxedAgent();
  const command = 'until [ -e start ]; do sleep 0.05; done; mkdir .vscode; touch ~/made';
  await callTool('shell', { command, background: true });
  writeFiles(directory, { start: '' });
  await vi.waitUntil(() => agent.workspace.jobs.listBackgroundJobs(agent.log.id)[0].finished, { timeout: 20_000 });
  await runCommand('true');
  expect(fake.requests.at(-1).text).toMatch(/ended: exit 1[^]*blocks writes.*\.vscode.*unsandboxed_reason/);
});

test.each([
  ['rm -rf src', undefined],
  ['git clean -fd src', undefined],
  ['git clean -nx', undefined],
  ['rm -rf missing /tmp/scratch', undefined],
  ['rm -rf data', 'data'],
  ['cd web && rm -r *', 'web/data'],
  ['rm -rf "$UNKNOWN"', ''],
  ['git clean -fdx src data', 'data'],
  ['git clean -fd config', 'config/.env'],
])('in auto, %j asks about %j', async (command, uncoveredPath) => {
  const { directory, runCommand, requests } = await startSandboxedAgent({ files: { '.gitignore': 'data/\n' } });
  commitAll(directory);
  writeFiles(directory, { 'src/a.txt': 'a', 'data/db': 'rows', 'web/data/db': 'rows', 'config/.env': 'A=1' });
  await runCommand(command);
  expect(requests.map(({ warning }) => warning)).toEqual(
    uncoveredPath === undefined ? [] : [expect.stringContaining(`delete ${uncoveredPath}`)],
  );
  expect(existsSync(join(directory, 'data/db'))).toBe(true);
});

test('with checkpoints off, auto runs commands and asks before any recursive rm', async () => {
  const { runCommand } = await startSandboxedAgent({ settings: { checkpoints: false } });
  expect(await runCommand('mkdir src')).toBe('[exit 0]');
  expect(await runCommand('rm -r src')).toContain('the user refused');
});

test('auto is declined in a workspace that is too large for checkpoints', async () => {
  const { agent, live, runCommand } = await startSandboxedAgent({ files });
  vi.spyOn(agent.workspace.checkpoints, 'getUnavailableReason').mockResolvedValue({
    code: 'too_large',
    message: 'Too many files.',
  });
  expect(await runCommand('touch made')).toContain('the user refused');
  expect(await runCommand('cat a.txt')).toBe('a\n');
  expect(live.filter(({ type }) => type === 'warning')).toMatchObject([
    { text: expect.stringMatching(/acceptEdits.*Too many files/) },
  ]);
});

test('pgrep -f matches no wrapper, and stopping a job ends its processes', async () => {
  const { directory, runCommand, callTool } = await startSandboxedAgent();
  expect(await runCommand(`pgrep -f no-such-server || pgrep -f ${directory} || echo none`)).toBe('none\n');
  const { handle } = await callTool('shell', { command: 'setsid flock lock sleep 600 & sleep 600', background: true });
  expect(await runCommand('flock -n lock echo free || echo held')).toBe('held\n');
  await callTool('shell_job', { handle, stop: true });
  expect(await runCommand('flock -w 10 lock echo free')).toBe('free\n');
});
