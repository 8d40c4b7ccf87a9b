import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { createSession, getSessionDirectory } from '../../extension/session/store';
import { getCliPath, runProgram } from '../support/cli';
import { createPendingReply, createShellCall, startProject } from './support';

const posixTest = test.skipIf(process.platform === 'win32');
const getPrompts = (log) => log.branch.filter(({ type }) => type === 'user').map(({ text }) => text);

beforeAll(() => void getCliPath(), 120_000);

test('a second process gets a lock error, and can continue after the first exits', async () => {
  const { fake, run, start, openLatestSession } = await startProject();
  fake.queue(createPendingReply('Working'));
  const first = start(['-p', 'one']);
  await vi.waitUntil(() => fake.requests.length, { timeout: 20_000 });

  const second = await run(['--continue', '-p', '-'], { stdin: 'my second prompt' });
  expect(second.code).toBe(1);
  expect(second.stderr).toMatch(new RegExp(`another window \\(process ${first.child.pid}\\).*my second prompt`, 's'));
  expect((await run(['--continue', '-p', '/tree'])).stdout).toContain('one');
  expect((await run(['--continue', '-p', '/delete confirm'])).stderr).toContain('another window');

  first.child.kill('SIGKILL');
  await first.ended;
  expect((await run(['--continue', '-p', 'two'])).code).toBe(0);
  expect(getPrompts(openLatestSession())).toEqual(['one', 'two']);
});

test.skipIf(!existsSync('/dev/full'))('the error names a full disk, and the event is not added', () => {
  const log = createSession(['/project']);
  mkdirSync(getSessionDirectory(log.id), { recursive: true });
  symlinkSync('/dev/full', join(getSessionDirectory(log.id), 'transcript.jsonl'));
  expect(() => log.append({ type: 'user', text: 'hi' })).toThrow(/The disk is full: free some space/);
  expect(log.events).toEqual([]);
});

// A file size limit also applies to root, and causes a partial write as a full disk does.
posixTest('when space runs out in a turn, no unrecorded tool runs, and the session goes on later', async () => {
  const { fake, run, directory, env, openLatestSession } = await startProject();
  await run(['-p', 'one']);
  const transcript = join(getSessionDirectory(openLatestSession().id), 'transcript.jsonl');
  const before = readFileSync(transcript, 'utf8');
  const blocks = Math.ceil(statSync(transcript).size / 512) + 8;
  fake.queue({ text: 'long '.repeat(10_000), calls: [createShellCall('touch ran')] });

  const limited = ['-c', `ulimit -f ${blocks}; exec "$@"`, 'sh', process.execPath, getCliPath()];
  const { stdout, stderr, code } = await runProgram('sh', [...limited, '--continue', '--yes', '-p', 'two'], {
    cwd: directory,
    env,
  });
  expect({ stderr, code }).toEqual({ stderr: expect.stringMatching(/Cannot save the session in/), code: 1 });
  expect(stdout).toContain('long long');
  expect(existsSync(join(directory, 'ran'))).toBe(false);

  expect((await run(['--continue', '-p', 'three'])).code).toBe(0);
  expect((await run(['--continue', '-p', '/tree'])).stderr).not.toContain('damaged');
  expect(getPrompts(openLatestSession())).toEqual(['one', 'two', 'three']);
  expect(readFileSync(transcript, 'utf8').startsWith(before)).toBe(true);
});

posixTest('a read-only state folder is named before anything is spent, and --no-save still works', async () => {
  const { fake, env } = await startProject();
  // Root ignores permission bits, so the process drops privileges and runs a world-readable copy of the bundle.
  const sharedDirectory = mkdtempSync(join(tmpdir(), 'longwick-read-only-'));
  onTestFinished(() => rmSync(sharedDirectory, { recursive: true }));
  cpSync(dirname(getCliPath()), sharedDirectory, { recursive: true });
  chmodSync(sharedDirectory, 0o755);
  mkdirSync(join(sharedDirectory, 'home'), { mode: 0o555 });
  const asNobody = ['--import', 'data:text/javascript,if(!process.getuid())process.setuid(65534)'];
  const run = (...args) =>
    runProgram(process.execPath, [...asNobody, join(sharedDirectory, 'longwick.cjs'), ...args, '-p', '-'], {
      cwd: sharedDirectory,
      env: { ...env, HOME: join(sharedDirectory, 'home') },
      stdin: 'my prompt',
    });

  const { stderr, code } = await run();
  expect(code).toBe(1);
  expect(stderr).toMatch(/Cannot save the session in .*EACCES.*XDG_STATE_HOME.*my prompt/s);
  expect(fake.requests).toEqual([]);
  expect(await run('--no-save')).toMatchObject({ stdout: 'Done.\n', code: 0 });
});
