import { existsSync, mkdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { getStatePath } from '../../extension/base/directories';
import { settingsSchema } from '../../extension/settings/schema';
import { reduceResult, trimText } from '../../extension/spill/reduce';
import { getOutputSizes } from '../../extension/spill/sizes';
import { getOutputPath } from '../../extension/spill/store';
import { generateNumberedLines } from '../tools/harness';

const reduce = (output, settings = {}, { limit = 200_000, handle = 'r1' } = {}) =>
  reduceResult(output, { sessionId: 'session', handle, settings: settingsSchema.parse(settings), limit });
const large = generateNumberedLines(3000);

test('a result spills from the threshold on, and not before', () => {
  expect(reduce({ text: 'x'.repeat(9999) })).toEqual({ text: 'x'.repeat(9999) });
  expect(reduce({ text: 'x'.repeat(10_000) }).reduced).toBe('spilled');
});

test('a spill is stored whole and owner-only, and its preview says what is missing and how to get it', () => {
  const { text, stored } = reduce({ text: large }, { 'toolOutput.strategy': 'head' });
  const path = getOutputPath('session', stored);
  expect(readFileSync(path, 'utf8')).toBe(large);
  expect([statSync(path).mode & 0o777, statSync(dirname(path)).mode & 0o777]).toEqual([0o600, 0o700]);
  expect(text.startsWith(large.slice(0, 500)) && text.endsWith(large.slice(-500))).toBe(true);
  expect(text).toContain('Lines 64-2951 of 3000 are not shown');
  expect(text).toContain('read_tool_result, handle r1');
  expect(text.length).toBeLessThan(1200);
});

test('a gap within one line is given in characters', () => {
  expect(reduce({ text: 'x'.repeat(20_000) }).text).toContain('Characters 501-19500 of 20000 are not shown');
});

test.each([
  ['head_tail', true, true],
  ['head', true, false],
  ['tail', false, true],
])('truncating with %s stores nothing and keeps the status', (strategy, head, tail) => {
  const result = reduce(
    { text: large, status: '[pid 7]' },
    { 'toolOutput.mode': 'truncate', 'toolOutput.strategy': strategy },
  );
  expect([result.text.includes('line 1\n'), result.text.includes('line 3000\n')]).toEqual([head, tail]);
  expect(result.text).toMatch(/were not stored[^]*\[pid 7\]$/);
  expect(result.text.length).toSatisfy((length) => length > 4000 && length < 4200);
  expect(result.reduced).toBe('truncated');
  expect(existsSync(getStatePath('tool-results'))).toBe(false);
});

test('off mode and bounded results are not reduced', () => {
  expect(reduce({ text: large }, { 'toolOutput.mode': 'off' })).toEqual({ text: large });
  expect(reduce({ text: large, bounded: true })).toEqual({ text: large });
});

test('a result is truncated with a notice when the spill file cannot be written', () => {
  mkdirSync(getStatePath(), { recursive: true });
  writeFileSync(getStatePath('tool-results'), 'in the way');
  const result = reduce({ text: large }, { 'toolOutput.maxChars': 3000 });
  expect(result).toEqual({ text: expect.stringContaining('could not be stored'), reduced: 'truncated' });
  expect(result.text.length).toSatisfy((length) => length > 3000 && length < 3200);
});

test('sizes shrink with a small window and only then', () => {
  const sizes = (limit) => getOutputSizes({ settings: settingsSchema.parse({}), limit });
  const usual = { readBack: 50_000, threshold: 10_000, truncated: 4000, preview: 1000 };
  expect([sizes(102_400), sizes(1_000_000)]).toEqual([usual, usual]);
  expect(sizes(16_000)).toEqual({ readBack: 8000, threshold: 4000, truncated: 3200, preview: 1000 });
  expect(reduce({ text: 'x'.repeat(5000) }, {}, { limit: 16_000 }).reduced).toBe('spilled');
});

test('binary data and cuts inside characters give valid text', () => {
  const texts = fc.string({ unit: fc.constantFrom('😀', '\ud83d', '\0', 'a', '\n'), minLength: 150, maxLength: 300 });
  fc.assert(
    fc.property(
      texts,
      fc.constantFrom('spill', 'truncate', 'off'),
      fc.integer({ min: 1, max: 40 }),
      (text, mode, keep) => {
        const settings = {
          'toolOutput.mode': mode,
          'toolOutput.threshold': 50,
          'toolOutput.previewChars': keep,
          'toolOutput.maxChars': keep,
        };
        const sent = reduce({ text }, settings).text;
        for (const form of [sent, trimText({ text: sent, handle: 'r1' }, keep)]) {
          expect(form.isWellFormed() && !form.includes('\0')).toBe(true);
        }
      },
    ),
    { seed: 1 },
  );
});

test('a trimmed result keeps its ends, its handle and its status, and never grows', () => {
  expect(trimText({ text: large, handle: 'r4', status: '[pid 7]' }, 200)).toMatch(
    /^line 1\n[^]*handle r4[^]*line 3000\n\[pid 7\]$/,
  );
  expect(trimText({ text: 'short text', handle: 'r4' }, 4)).toBe('short text');
});

test('retention prunes old files as new ones are written, and only when it is on', async () => {
  const old = getOutputPath('session', reduce({ text: large }).stored);
  const twoHoursAgo = new Date(Date.now() - 7_200_000);
  utimesSync(old, twoHoursAgo, twoHoursAgo);
  const recent = getOutputPath('session', reduce({ text: large }, {}, { handle: 'r2' }).stored);
  expect(existsSync(old)).toBe(true);
  reduce({ text: large }, { 'toolOutput.retentionHours': 1 }, { handle: 'r3' });
  await expect.poll(() => existsSync(old), { timeout: 10_000 }).toBe(false);
  expect(existsSync(recent)).toBe(true);
});
