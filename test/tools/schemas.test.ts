import { expect, test } from 'vitest';
import { builtInTools, selectTools } from '../../extension/tools/index';
import { createToolHarness } from './harness';

test.each([
  ['claude-sonnet-5-6', 5000],
  ['gpt-6.2-sol', 5800],
])('the schemas for %s stay within %i characters', (id, maxChars) => {
  const tools = selectTools(builtInTools, { model: { id }, settings: createToolHarness().settings });
  expect(JSON.stringify(tools.map((tool) => tool.getSchema())).length).toBeLessThan(maxChars);
});

test.each([
  [{}, /command/],
  ['ls', /takes an object with command, timeout, background/],
  [{ command: 'ls', timeout: 'long' }, /timeout/],
  [{ command: 'rm -r build', cwd: 'web' }, /There is no cwd. It takes/],
])('the bad arguments %j are named and nothing runs', async (input, message) => {
  const harness = createToolHarness();
  await expect(harness.call('shell', input)).rejects.toThrow(message);
  expect(harness.asked).toEqual([]);
});

test.each([
  ['read_file', { path: 'a', start_line: '2', end_line: 0 }, '[Lines 2-2 of 2]\n12\n'],
  ['read_file', { path: 'a', start_line: '', end_line: null }, 'one\n12\n'],
  ['edit_file', { path: 'a', old_string: '12', new_string: 'true', replace_all: 'False' }, 'Edited line 2.'],
  ['shell', { command: 'echo hi', description: 'Greets' }, 'hi\n'],
  ['grep', { pattern: 'one', path: '', glob: '*.md, a', files_only: 'true' }, 'a'],
  ['list_files', { glob: '*.{md,txt},src/' }, 'src/b.ts'],
])('%s accepts the unambiguous arguments %j', async (name, input, text) => {
  expect(await createToolHarness({ files: { a: 'one\n12\n', 'src/b.ts': '' } }).text(name, input)).toBe(text);
});
