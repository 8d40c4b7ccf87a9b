import { expect, test } from 'vitest';
import { createToolHarness, generateNumberedLines } from '../harness';

const QUESTIONS = [
  ['What was the status of PAY-4471.', 'Ticket PAY-4471 is blocked on legal'],
  ['Which db did we decide that we would be using for the reporting service?', 'db: postgres, for reporting'],
  ['How many retries are allowed?', 'Allow one retry at most'],
  ['where is `retryBudget` set?', 'retry_budget = 7'],
  ['Why was the scheduler stopped?', 'Stop the scheduler during backups'],
  ['What did the user say about caching (Redis)?', 'Never cache tokens in redis'],
  ["What is Marta's port?", 'Marta listens on port 8123'],
  ['数据库的密码在哪里', '密码保存在保险库'],
];

test.each(QUESTIONS)('search_history ranks the answer to "%s" first', async (query, answer) => {
  const harness = createToolHarness();
  for (const [, text] of QUESTIONS) harness.log.append({ type: 'user', text });
  for (let index = 0; index < 50; index++)
    harness.log.append({
      type: 'user',
      text: `What did we say that the feedback was about? Which user is it, ${index}?`,
    });
  harness.evictContext();
  expect((await harness.text('search_history', { query })).split('\n')[1]).toBe(`  1:${answer}`);
});

test.each([20, 9000])('read_tool_result takes a pattern and context in a result of %i lines', async (lineCount) => {
  const harness = createToolHarness({
    files: { a: `${generateNumberedLines(lineCount)}f(x) a|b\n${'a'.repeat(80)}!\n` },
  });
  await harness.call('shell', { command: 'cat a' });
  const readBack = (input) => harness.text('read_tool_result', { handle: 'r1', ...input });
  expect(await readBack({ pattern: '^LINE 1[27]$' })).toBe('12:line 12\n17:line 17');
  expect(await readBack({ pattern: 'line 7$', context: 1 })).toBe('6-line 6\n7:line 7\n8-line 8');
  expect(await readBack({ match: 'f(x) a|b' })).toBe(`${lineCount + 1}:f(x) a|b`);
  expect(await readBack({ match: 'line 3$|line 4$' })).toContain('3:line 3\n4:line 4');
  expect(await readBack({ pattern: '^(a+)+$' })).toContain('No line matches');
  await expect(readBack({ pattern: '(' })).rejects.toThrow('unclosed group');
});

test('grep shows a match far into a minified line', async () => {
  const harness = createToolHarness({ files: { 'a.js': `${'é=1;'.repeat(50_000)}needle()${';y'.repeat(9000)}` } });
  expect(await harness.text('grep', { pattern: 'needle' })).toMatch(/^a\.js\n1:….{100,200}needle\(\).{100,200}…$/);
});

test('grep searches unsaved documents instead of their files, except ignored and secret ones', async () => {
  const files = { 'a.ts': 'saved needle', 'b.ts': 'needle', out: '', '.env': '', '.gitignore': 'out' };
  const harness = createToolHarness({ files });
  for (const name of ['a.ts', 'out', '.env']) harness.unsaved.set(harness.path(name), '\ntyped needle');
  harness.unsaved.set(harness.path('b.ts'), 'removed');
  expect(await harness.text('grep', { pattern: 'needle' })).toBe('a.ts\n2:typed needle');
  expect(await harness.text('grep', { pattern: 'needle', path: 'a.ts', glob: '*.ts' })).toBe('a.ts\n2:typed needle');
});
