import { expect, test } from 'vitest';
import { mergeContent } from '../../extension/workspace/merge';

test.each([
  ['adjacent lines', 'a\nb\n', 'A\nb\n', 'a\nB\n', 'A\nB\n'],
  ['the same edit on both sides', 'a\nb\nc\n', 'A\nb\nC\n', 'A\nb\nc\n', 'A\nb\nC\n'],
  ['CRLF and Latin-1', 'é\r\nb\r\nc', 'é\r\nb\r\nC', 'è\r\nb\r\nc', 'è\r\nb\r\nC'],
  ['different edits of one line', 'a\n', 'b\n', 'c\n', undefined],
  ['two insertions at one index', 'a\n', 'a\nb\n', 'a\nc\n', undefined],
  ['an insertion inside a deleted range', 'a\nb\n', 'a\nx\nb\n', '', undefined],
  ['a line appended after a removed final newline', 'a\n', 'a\nb\n', 'a', undefined],
  ['binary content', '\0\na\nb\n', '\0\nA\nb\n', '\0\na\nB\n', undefined],
])('merging %s', async (_, base, current, target, expected) => {
  const encodeText = (text) => Buffer.from(text, 'latin1');
  const merged = await mergeContent(encodeText(base), encodeText(current), encodeText(target));
  expect(merged?.toString('latin1')).toBe(expected);
});
