import { expect, test } from 'vitest';
import { createToolHarness, generateNumberedLines } from '../harness';

const ONE_LINE = "const total = computeTotal(items, 'net', rate);";
const WRAPPED = 'const total = computeTotal(\n  items,\n  "net",\n  rate,\n);';

test.each([
  ['a call split into lines', ONE_LINE, WRAPPED],
  ['a call joined into one line', WRAPPED, ONE_LINE],
  ['a refilled comment', '// Returns the sum of\n// all net prices.', '// Returns the sum\n// of all net\n// prices.'],
  ['added parentheses', 'items.map(x => x.price)', 'items\n  .map((x) => x.price)'],
  [
    'changed first and last words',
    'let total = sum(a, b, c);\nreturn old;',
    'const total = sum(a, b, c);\nreturn total;',
  ],
])('a failed edit shows the current text of %s', async (_, oldText, currentText) => {
  const filler = `${generateNumberedLines(50)}const total = 0;\n`;
  const harness = createToolHarness({ files: { a: `${filler}${currentText}\n${filler}` } });
  const error = await harness
    .call('edit_file', { path: 'a', old_text: oldText, new_text: 'x' })
    .catch((error) => error);
  expect(error.message.split('The nearest text ')[1]).toBe(`starts at line 52:\n${currentText}`);
});

test('a failed edit in a minified line shows the match', async () => {
  const harness = createToolHarness({ files: { a: `${'f(0);'.repeat(10_000)}render(view,model);` } });
  const edit = harness.call('edit_file', { path: 'a', old_text: 'render(view, model)', new_text: 'x' });
  await expect(edit).rejects.toThrow('render(view,model);');
});
