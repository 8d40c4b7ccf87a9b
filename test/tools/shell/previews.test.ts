import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { LoopDetector } from '../../../extension/agent/loop-detector';
import { createToolHarness, generateNumberedLines, writeFiles } from '../harness';

const readFixture = (name) => readFileSync(new URL(`../../fixtures/failed-commands/${name}.txt`, import.meta.url));

const CASES: [string, string[]][] = [
  ['node-tap', ['rounds the discount', 'merges the addresses', "'1.00' !== '1.01'", '# fail 2']],
  ['node-spec', ['rounds the discount', 'merges the addresses', "'1.00' !== '1.01'", 'fail 2']],
  ['vitest', ['rounds the discount', 'merges the addresses', 'Bergen', '2 failed | 1200 passed']],
  ['pytest', ['test_rounds_the_discount', 'assert 1.0 == 1.01', 'Bergen', '2 failed, 400 passed']],
  ['cargo', ['rounds_the_discount', 'left: 100', 'right: "Bergen"', '400 passed; 2 failed']],
  ['tsc', ['a.ts(1,14): error TS2322', 'a.ts(150,14)']],
  ['eslint', ["'roundDiscount' is not defined", '301 problems', '/project/l.js']],
];

test.each(CASES)('previews the failures and summary of %s', async (name, expectedParts) => {
  const harness = createToolHarness({ files: { output: readFixture(name) } });
  for (const command of ['cat output; exit 1', '(cat output; exit 1) | cat']) {
    const { text, reduced } = await harness.call('shell', { command });
    expect(reduced).toBe('spilled');
    expect(text.length).toBeLessThanOrEqual(4000);
    for (const part of expectedParts) expect(text).toContain(part);
  }
});

test('keeps the short preview for a command that succeeded', async () => {
  const harness = createToolHarness({ files: { output: readFixture('pytest') } });
  expect((await harness.text('shell', { command: 'cat output' })).length).toBeLessThan(1500);
});

test("shows a git diff whole up to a read-back's size", async () => {
  const harness = createToolHarness({ files: { a: '' } });
  for (const args of [['init'], ['add', 'a']]) execFileSync('git', args, { cwd: harness.directory, stdio: 'ignore' });
  writeFiles(harness.directory, { a: generateNumberedLines(900, 'a line of moderate length') });
  expect((await harness.text('shell', { command: 'git diff' })).match(/^\+a line/gm)).toHaveLength(900);
  writeFiles(harness.directory, { a: generateNumberedLines(9000) });
  expect((await harness.call('shell', { command: 'git diff' })).reduced).toBe('spilled');
});

test('detects a repeated failure although durations move the cut of its preview', async () => {
  const harness = createToolHarness();
  const detector = new LoopDetector();
  const input = { command: 'cat output; exit 1' };
  const loops = [];
  for (const duration of ['1', '12', '123', '1234']) {
    const lines = Array.from({ length: 900 }, (_, index) => `FAIL case ${index} (${duration} ms)\n`).join('');
    writeFiles(harness.directory, { output: lines + generateNumberedLines(20, 'a line of the final summary') });
    const call = { type: 'call', id: duration, name: 'shell', input: JSON.stringify(input) } as const;
    loops.push(detector.recordStep([{ call, result: await harness.call('shell', input) }])?.action);
  }
  expect(loops).toEqual([undefined, undefined, undefined, 'correct']);
});
