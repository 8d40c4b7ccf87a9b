import { expect, test } from 'vitest';
import { buildDiffView } from '../../extension/editor/chat/diff-view';

const generateLines = (count: number) => Array.from({ length: count }, (_, index) => `line ${index + 1}\r\n`).join('');

test('lines carry their numbers, with a gap between hunks', async () => {
  const after = generateLines(20).replace('line 1\r\n', '').replace('line 20', 'last');
  const { lines, added, removed, partial } = await buildDiffView(generateLines(20), after);
  expect(lines.filter(({ change }) => change !== 'same')).toMatchObject([
    { change: 'removed', line: 1, text: 'line 1' },
    { change: 'gap', text: '' },
    { change: 'removed', line: 20, text: 'line 20' },
    { change: 'added', line: 19, text: 'last' },
  ]);
  expect([added, removed, partial]).toEqual([1, 2, false]);
});

test('the changed words of a line are marked, unless the line was rewritten', async () => {
  const { lines } = await buildDiffView('sum(größe, 10);\nx\nold text\n', 'sum(größe2, 10, 0);\nx\nall new\n');
  expect(lines.map(({ text, changedRanges = [] }) => changedRanges.map((range) => text.slice(...range)))).toEqual([
    ['größe'],
    ['größe2', ', 0'],
    [],
    [],
    [],
  ]);
});

test.each([generateLines(301), `${' '.repeat(1000)}hidden()`])(
  'a truncated diff is marked as partial',
  async (text) => {
    expect((await buildDiffView(null, text)).partial).toBe(true);
  },
);

test('a private key is masked', async () => {
  const body = 'Ab1+'.repeat(16);
  const { lines } = await buildDiffView(null, `-----BEGIN PRIVATE KEY-----\n${body}\n-----END PRIVATE KEY-----\n`);
  expect(lines[1]?.text).toBe('[hidden]');
});
