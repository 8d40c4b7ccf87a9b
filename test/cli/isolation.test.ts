// What a run shares with its parent process, with other runs and with the commands that it starts.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { getStatePath } from '../../extension/base/directories';
import { isRunningSince } from '../../extension/base/process-identity';
import { createSession } from '../../extension/session/store';
import { getCliPath } from '../support/cli';
import { createShellCall, startProject } from './support';

const WAIT_OPTIONS = { timeout: 30_000 };
const readHandle = (handle) => ({ name: 'read_tool_result', input: { handle, start_line: 5000, end_line: 5000 } });

beforeAll(() => void getCliPath(), 120_000);

describe.skipIf(process.platform === 'win32')('a run', { timeout: 60_000 }, () => {
  test('with --no-save reads saved output, keeps its own separate, and is cleaned up after a kill', async () => {
    const { fake, directory, run, start, openLatestSession } = await startProject();
    fake.queue({ calls: [createShellCall('seq -f first-%g 9000')] });
    await run(['--yes', '-p', 'One.']);
    fake.queue({
      calls: [
        readHandle('r1'),
        createShellCall('seq -f unsaved-%g 9000'),
        createShellCall('echo $$ > pid; exec sleep 50'),
      ],
    });
    const unsaved = start(['--continue', '--no-save', '--yes', '-p', 'Two.']);
    const pidPath = join(directory, 'pid');
    const pid = await vi.waitUntil(() => existsSync(pidPath) && Number(readFileSync(pidPath, 'utf8')), WAIT_OPTIONS);
    expect(readdirSync(getStatePath('tool-results', openLatestSession().id))).toEqual(['r1.log']);
    const outputDirectory = readdirSync(getStatePath('tool-results')).find((name) => name !== openLatestSession().id);
    await run(['--continue', '-p', '/cost']);
    expect(readFileSync(getStatePath('tool-results', outputDirectory, 'r1.log'), 'utf8')).toContain('first-5000');

    unsaved.child.kill('SIGKILL');
    await vi.waitUntil(() => !isRunningSince(pid, Date.now()), WAIT_OPTIONS);
    await unsaved.ended;
    fake.queue({ calls: [readHandle('r1')] });
    await run(['--continue', '--no-save', '-p', 'Three.']);
    expect(fake.requests.at(-1).text).toContain('first-5000');
    expect(readdirSync(getStatePath('tool-results'))).toEqual([openLatestSession().id]);
  });

  test.for(['end', 'write'])('attaches a standard input socket after the parent calls %s', async (method) => {
    const { fake, directory: outputDirectory, env } = await startProject();
    const child = spawn(process.execPath, [getCliPath(), '-p', 'Review.'], {
      cwd: outputDirectory,
      env: { ...process.env, ...env },
    });
    child.stdin[method]('socket-payload');
    expect(await once(child, 'exit')).toEqual([0, null]);
    expect(fake.requests[0].text).toContain('socket-payload');
  });

  test("gives commands the user's colour and pager variables", async () => {
    const { fake, run } = await startProject();
    fake.queue({ calls: [createShellCall('echo "<${NO_COLOR-unset} $TERM $PAGER>"')] });
    await run(['--yes', '-p', 'Go.'], { env: { NO_COLOR: undefined, TERM: 'xterm', PAGER: 'less' } });
    expect(fake.requests.at(-1).text).toContain('<unset xterm less>');
  });

  test('warns when it resumes a session from another directory', async () => {
    const { run } = await startProject();
    const log = createSession(['/other/repository']);
    log.append({ type: 'user', text: 'Hello.' });
    expect((await run(['--resume', log.id, '-p', 'Go.'])).stderr).toMatch(/^Warning: .*started in \/other\/repository/);
  });

  test('refuses write_file in the same reply as the read, and accepts it in the next', async () => {
    const { fake, directory: outputDirectory, run, openLatestSession } = await startProject();
    writeFileSync(join(outputDirectory, 'a.txt'), 'unseen\n');
    const write = { name: 'write_file', input: { path: 'a.txt', content: 'new\n' } };
    fake.queue({ calls: [{ name: 'read_file', input: { path: 'a.txt' } }, write] }, { calls: [write] });
    await run(['--yes', '-p', 'Go.']);
    const [, refused, accepted] = openLatestSession().getEventsByType('tool_result');
    expect(refused).toMatchObject({ isError: true, text: expect.stringContaining('same reply') });
    expect(accepted.text).toBe('Replaced.');
  });
});
