import { spawnSync } from 'node:child_process';
import { beforeAll, expect, test } from 'vitest';
import { startProject } from '../../cli/support';
import { getCliPath, runProgram } from '../../support/cli';

beforeAll(() => void getCliPath(), 120_000);

const canMount = spawnSync('unshare', ['-Urm', 'mount', '-t', 'tmpfs', 'none', '.']).status === 0;
// A small disk that only these processes see, or else a limit on file size, which tears a write in the same way.
const [program, options, limit] = canMount
  ? ['unshare', ['-Urm', 'sh'], 'mount -t tmpfs -o size=64k none . && cd "$PWD"']
  : ['sh', [], 'ulimit -f 128'];

test.skipIf(process.platform === 'win32')(
  'when the disk fills during a write, the old file survives and no half file is left',
  async () => {
    const { fake, directory, env } = await startProject();
    const large = 'new text\n'.repeat(30_000);
    fake.queue({
      calls: [
        { name: 'edit_file', input: { path: 'a', old_text: 'first', new_text: large } },
        { name: 'write_file', input: { path: 'b', content: large } },
      ],
    });
    const script = `${limit} && echo first and last > a && "$@" && ls && cat a`;
    const cli = [process.execPath, getCliPath(), '--yes', '--no-save', '-p', 'Write'];
    const { stdout } = await runProgram(program, [...options, '-c', script, 'sh', ...cli], { cwd: directory, env });

    expect(stdout).toBe('Done.\na\nfirst and last\n');
    expect(fake.requests.at(-1).text.match(/could not be written \(E(NOSPC|FBIG).*?It is as it was/g)).toHaveLength(2);
  },
);
