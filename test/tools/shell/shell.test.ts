import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { getStatePath } from '../../../extension/base/directories';
import { trimText } from '../../../extension/spill/reduce';
import { REMOVED_KEY } from '../../../extension/base/redaction';
import { getOutputPath } from '../../../extension/spill/store';
import { OutputLog } from '../../../extension/workspace/processes/output-log';
import { KEY, createToolHarness } from '../harness';

const POLL_OPTIONS = { timeout: 20_000 };
const run = (harness, command, more = {}) => harness.call('shell', { command, ...more });
const isRunning = (pid) =>
  /^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', pid], { encoding: 'utf8' }).stdout.trim());
const untilFile = (name) => `until [ -e ${name} ]; do sleep 0.05; done`;

test('a command asks first, and does not run when refused', async () => {
  const harness = createToolHarness();
  harness.refuse();
  await expect(run(harness, 'touch ran')).rejects.toThrow('refused');
  expect(harness.asked).toEqual([{ kind: 'command', command: 'touch ran', cwd: harness.directory, shell: 'posix' }]);
  expect(existsSync(harness.path('ran'))).toBe(false);
});

test.each([
  ['echo a; echo b >&2; echo c', 'a\nb\nc\n', 'exit 0'],
  ['true', '[exit 0]', 'exit 0'],
  ['ps -o args= -p $$ | grep -c only-in-the-command; true', '0\n', 'exit 0'],
  ['printf oops; exit 3', 'oops\n[exit 3]', 'exit 3'],
  ['kill -9 $$', '[killed by SIGKILL]', 'killed by SIGKILL'],
  ['echo a > /dev/stderr & wait; exit 2', 'a\n[exit 2]', 'exit 2'],
  [String.raw`printf '\033[31mred\033[0m\r\n10%%\r100%%\n'`, 'red\n100%\n', 'exit 0'],
  [String.raw`printf 'id,name\r1,alice\r2,bob\r'`, 'id,name\r1,alice\r2,bob', 'exit 0'],
  [String.raw`printf 'a,1\r\n' | awk -F, '{print $2 " -> " $1}'`, '1\r -> a\n', 'exit 0'],
  [String.raw`printf 'a\000\377\360\237'; sleep 0.05; printf '\230\200'`, 'a\uFFFD\uFFFD😀', 'exit 0'],
  ['cat; read -r answer; echo paged', 'paged\n', 'exit 0'],
])('%s', async (command, text, outcome) => {
  expect(await run(createToolHarness(), command)).toMatchObject({ text, outcome, isError: outcome !== 'exit 0' });
});

test('a script can open its output by name, command after command', async () => {
  const harness = createToolHarness({
    files: { script: 'echo a; echo b > /dev/stderr; echo c | tee /dev/stdout; echo d' },
  });
  for (let round = 0; round < 3; round++) expect((await run(harness, 'sh script')).text).toBe('a\nb\nc\nc\nd\n');
});

test("a job's output never reaches a later command", async () => {
  const harness = createToolHarness();
  await run(harness, `(${untilFile('go')}; echo job; touch done) &`);
  expect((await run(harness, `touch go; ${untilFile('done')}; echo mine`)).text).toBe('mine\n');
  expect(await harness.text('shell_job', { handle: 'r1', wait: 20 })).toBe('job\n[exit 0]');
});

test('a command runs even where no temporary file can be made', async () => {
  const harness = createToolHarness();
  vi.stubEnv('TMPDIR', harness.path('missing'));
  onTestFinished(() => void vi.unstubAllEnvs());
  // More at once than earlier tests have left pipes for.
  const results = await Promise.all(Array.from({ length: 8 }, () => run(harness, 'echo a >&2')));
  expect(results.map(({ text }) => text)).toEqual(Array(8).fill('a\n'));
});

test('a timeout above the maximum is still in seconds', async () => {
  expect(await createToolHarness().text('shell', { command: 'sleep 4; echo done', timeout: 3601 })).toBe('done\n');
});

test('a command that prints without end is stopped at 2 GB', { timeout: 180_000 }, async () => {
  const harness = createToolHarness();
  // The log goes nowhere, which spares the disk.
  mkdirSync(dirname(getOutputPath(harness.log.id, 'r1.log')), { recursive: true });
  symlinkSync('/dev/null', getOutputPath(harness.log.id, 'r1.log'));
  const { outcome, text } = await run(harness, `yes ${'y'.repeat(4000)}`, { timeout: 170 });
  expect([outcome, text.length < 2000]).toEqual(['stopped after 2 GB of output', true]);
});

test('a syntax error is reported', async () => {
  expect((await run(createToolHarness(), 'echo (')).text).toMatch(/syntax error[^]*\[exit 2\]$/);
});

test.each(['spill', 'truncate', 'off'])('in %s mode the log is whole and the status survives', async (mode) => {
  const harness = createToolHarness({ settings: { 'toolOutput.mode': mode } });
  const result = await run(harness, 'seq 100000; exit 4');
  const path = getOutputPath(harness.log.id, result.stored);
  expect(result.status).toMatch(/^\[exit 4, pid \d+, log .*\]$/);
  expect(result.status).toContain(path);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  for (const text of [result.text, trimText(result, 100)]) expect(text).toContain(result.status);
  expect(result.text).toContain('\n100000\n');
  expect(result.text.length).toBeLessThan(16_400);
  expect(result.text).toMatch(
    mode === 'off' ? /^\[Only the end is shown, from line 97334 of 100000/ : /^1\n2\n[^]* of 100000 are not shown/,
  );
  const middle = await harness.text('read_tool_result', {
    handle: result.handle,
    start_line: 50_000,
    end_line: 50_000,
  });
  expect(middle).toBe('[Lines 50000-50000; more follow.]\n50000\n');
});

test('a line of tens of megabytes gives a small preview and transcript, and can be read back', async () => {
  const harness = createToolHarness();
  const half = "head -c 15000000 /dev/zero | tr '\\0' x";
  const { text, handle } = await run(harness, `${half}; printf needle; ${half}`);
  expect(text).toContain('Characters 501-29999506 of 30000006');
  expect(await harness.text('read_tool_result', { handle, match: 'needle' })).toMatch(
    /^1 \(character 15000001\):…x{200}needlex{200}…$/,
  );
  expect(await harness.text('read_tool_result', { handle, start_char: 15_000_000, end_char: 15_000_007 })).toMatch(
    /\nxneedlex$/,
  );
  expect(await harness.text('search_history', { query: 'needle' })).toMatch(
    /^r1 \(shell result\)\n {2}1:…x+needlex+…$/,
  );
  expect(statSync(`${harness.log.file.directory}/transcript.jsonl`).size).toBeLessThan(10_000);
});

test('only the two ends of an output stay in memory', () => {
  const { log, settings } = createToolHarness();
  const output = new OutputLog(log.id, 'r1', settings);
  for (const size of [10, 1e6, ...Array(100).fill(5000)]) output.write('x'.repeat(size));
  output.close();
  expect(JSON.stringify(output).length).toBeLessThan(40_000);
});

test('a command still runs when its log cannot be saved', async () => {
  const harness = createToolHarness();
  mkdirSync(getStatePath(), { recursive: true });
  writeFileSync(getStatePath('tool-results'), 'in the way');
  const { text, stored } = await run(harness, 'seq 100000');
  expect(text).toMatch(/\n100000\n\[exit 0, pid \d+, the log could not be saved/);
  expect([stored, text.includes('read_tool_result')]).toEqual([undefined, false]);
});

test('provider keys reach neither the command nor its log', async () => {
  vi.stubEnv('ANTHROPIC_API_KEY', KEY);
  const harness = createToolHarness({ files: { key: KEY } });
  const { text } = await run(harness, 'env > seen; cat key; head -c 9 key; sleep 0.15; tail -c +10 key');
  vi.unstubAllEnvs();
  expect(harness.read('seen')).not.toContain('ANTHROPIC_API_KEY');
  expect([text, readFileSync(getOutputPath(harness.log.id, 'r1.log'), 'utf8')]).toEqual(
    Array(2).fill(REMOVED_KEY.repeat(2)),
  );
  expect(harness.progress.join('')).not.toContain('sk-');
});

test('output shows while the command runs, each part once and in bounded pieces', async () => {
  const harness = createToolHarness();
  const running = run(harness, `echo first; ${untilFile('one')}; seq 100000; ${untilFile('two')}`);
  await expect.poll(() => harness.progress, POLL_OPTIONS).toEqual(['first\n']);
  writeFileSync(harness.path('one'), '');
  await expect.poll(() => harness.progress.at(-1), POLL_OPTIONS).toContain('100000\n');
  writeFileSync(harness.path('two'), '');
  await running;
  expect(harness.progress.slice(1).filter((text) => text.length > 4100 || text.includes('first'))).toEqual([]);
});

test('a command that outlasts its time becomes a job, whose new output can be waited for', async () => {
  const harness = createToolHarness();
  const { handle, text, outcome } = await run(harness, `${untilFile('go')}; echo late; exit 5`, { timeout: 0.05 });
  expect([text, outcome]).toEqual([expect.stringMatching(/job r1: running, pid \d+[^]*shell_job/), 'running']);
  expect(await harness.text('shell_job', { handle })).toBe('[running]');
  writeFileSync(harness.path('go'), '');
  expect(await harness.text('shell_job', { handle, wait: 20 })).toBe('late\n[exit 5]');
  await expect(harness.call('shell_job', { handle })).rejects.toThrow('No job r1');
  expect(await harness.text('read_tool_result', { handle })).toBe('late\n');
});

test('a server that the command leaves behind becomes a job, and can be stopped', async () => {
  const harness = createToolHarness();
  const { handle, text } = await run(harness, 'sleep 600 & echo $!');
  const pid = text.split('\n')[0];
  expect([text, isRunning(pid)]).toEqual([expect.stringContaining('its children are running'), true]);
  expect(await harness.call('shell_job', { handle, stop: true })).toMatchObject({ text: '[stopped]', isError: false });
  expect(isRunning(pid)).toBe(false);
});

test('Stop kills children, other process groups and processes that ignore SIGTERM', async () => {
  const harness = createToolHarness();
  const child = (before = '') => `sh -c '${before}echo $$; exec sleep 600' &`;
  const running = run(harness, `${child()} ${child('trap "" TERM; ')} set -m; ${child()} wait`);
  const pids = () => harness.progress.join('').match(/\d+/g) ?? [];
  await expect.poll(() => pids().filter(isRunning), POLL_OPTIONS).toHaveLength(3);
  harness.controller.abort();
  expect((await running).outcome).toBe('stopped');
  await expect.poll(() => pids().filter(isRunning), POLL_OPTIONS).toEqual([]);
});

test("stopAll ends a session's processes, silent ones too, and no other session's", async () => {
  const [mine, other] = [createToolHarness(), createToolHarness()];
  const start = async (harness) => (await run(harness, 'sleep 600 > /dev/null 2>&1 & echo $!')).text.trim();
  const pids = [await start(mine), await start(other)];
  await mine.jobs.stopAll();
  expect(pids.map(isRunning)).toEqual([false, true]);
});

test("Stop ends the jobs that its turn started, and not an earlier turn's", async () => {
  const harness = createToolHarness();
  const start = async () => (await run(harness, 'sleep 600', { timeout: 0.01 })).status.match(/pid (\d+)/)[1];
  const earlier = await start();
  harness.controller = new AbortController();
  const current = await start();
  harness.controller.abort();
  await expect.poll(() => [earlier, current].map(isRunning), POLL_OPTIONS).toEqual([true, false]);
});
