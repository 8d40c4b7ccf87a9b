import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli } from '../support/cli';
import { writeFiles } from '../support/fixtures';
import { createCallReply } from '../support/scripted-replies';
import { createTeamRepository, TEAM_HOOK_FILES } from '../support/team-repository';
import { createShellCall, startProject } from './support';

const parseLines = (stdout) =>
  stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
const WRITE_REPLY = createCallReply('write_file', { path: 'a.txt', content: 'text\n' }, { text: 'Writing.' });

test('stream-json prints an event a line, then the object of -o json', async () => {
  const { fake, run } = await startProject();
  fake.queue(WRITE_REPLY, { text: 'Done.' }, { text: 'Done.' });
  const events = parseLines((await run(['--yes', '-o', 'stream-json', '-p', 'Go'])).stdout);
  const outcome = events.pop();
  expect(events).toMatchObject([
    { type: 'start', session_id: outcome.session_id },
    { type: 'usage' },
    { type: 'message', text: 'Writing.' },
    { type: 'tool_call', name: 'write_file', input: { path: 'a.txt' } },
    { type: 'file_change', path: 'a.txt', kind: 'created' },
    { type: 'tool_result', id: events[3].id, is_error: false },
    { type: 'usage' },
    { type: 'message', text: 'Done.' },
  ]);
  expect(events[1].input_tokens + events[6].input_tokens).toBe(outcome.usage.input_tokens);
  expect(Object.keys(outcome)).toEqual(Object.keys(JSON.parse((await run(['-o', 'json', '-p', 'Go'])).stdout)));
});

test('stream-json ends with the outcome after a failure, and when a job outlives the turn', async () => {
  const { fake, run } = await startProject();
  expect(parseLines((await run(['-o', 'stream-json', '--continue', '-p', 'Go'])).stdout)).toMatchObject([
    { stop_reason: 'error' },
  ]);
  fake.queue(createCallReply('shell', { command: 'sleep 60', background: true }), { text: 'Done.' });
  expect(parseLines((await run(['--yes', '-o', 'stream-json', '-p', 'Go'])).stdout).at(-1)).toMatchObject({
    result: 'Done.',
  });
});

test("text mode lists this run's changed files on standard error", async () => {
  const { fake, run, directory } = await startProject();
  writeFiles(directory, { 'b.txt': 'b', 'c.txt': 'c' });
  fake.queue(
    WRITE_REPLY,
    { calls: [createShellCall('echo >> b.txt; rm c.txt')] },
    { text: 'Done.' },
    { text: 'Done.' },
  );
  const { stdout, stderr } = await run(['--yes', '-p', 'Go']);
  expect(stdout).toBe('Done.\n');
  for (const line of ['Changed 3 files:', 'created  a.txt', 'modified b.txt', 'deleted  c.txt'])
    expect(stderr).toContain(line);
  expect((await run(['--continue', '-p', 'Again'])).stderr).not.toContain('Changed');
});

test("the team repository's hooks run in a package under --yes, and after /hooks accept", async () => {
  const { fake, directory, env } = await startProject();
  const cwd = join(createTeamRepository(directory, TEAM_HOOK_FILES), 'packages/api');
  const run = (...args) => runCli(args, { cwd, env });
  fake.queue(WRITE_REPLY, { calls: [createShellCall('touch deploy')] }, { text: 'Done.' });
  expect((await run('--yes', '-p', 'Go')).stderr).toContain('type "prompt" is not supported');
  expect(fake.requests.at(-1).text).toMatch(/START_CONTEXT[^]*GUARD_REASON/);
  expect(readFileSync(join(cwd, 'a.txt'), 'utf8')).toBe('TEXT\n');

  await run('config', 'set', 'approvals', 'allowAll');
  expect((await run('-p', 'Go')).stderr).toContain('are not accepted');
  expect(fake.requests.at(-1).text).not.toContain('START_CONTEXT');
  await run('config', 'unset', 'approvals');

  const runAllowedCommand = () => {
    fake.queue({ calls: [createShellCall('touch allowed-1')] }, { text: 'Done.' });
    return run('-p', 'Go');
  };
  expect((await runAllowedCommand()).stderr).toMatch(/are not accepted[^]*allowed-1"}: refused/);
  expect(fake.requests.at(-1).text).not.toContain('START_CONTEXT');
  for (const [line] of (await run('-p', '/hooks')).stdout.matchAll(/\/hooks accept \w+/g)) await run('-p', line);
  expect((await runAllowedCommand()).stderr).toContain('allowed-1"}: exit 0');
  expect(fake.requests.at(-1).text).toContain('START_CONTEXT');
});
