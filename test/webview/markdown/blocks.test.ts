import fc from 'fast-check';
import { lexer } from 'marked';
import { expect, test } from 'vitest';
import { splitCodeIntoChunks, IncrementalMarkdownParser } from '../../../webview/markdown/blocks';

const PARTS = [
  'Some *text*',
  '# Title',
  '- item',
  '- [x] done',
  '1. one',
  '  more',
  '```js',
  '```',
  '> quote',
  '|a|b|',
  '|-|-|',
  '===',
];
const line = fc.tuple(fc.constantFrom(...PARTS), fc.constantFrom('\n', '\n\n', '\r\n')).map((parts) => parts.join(''));

test('incremental parsing gives the same tokens as parsing the whole text', () => {
  fc.assert(
    fc.property(fc.array(line, { maxLength: 25, size: 'max' }), fc.integer({ min: 1, max: 9 }), (lines, stride) => {
      const text = lines.join('');
      const parser = new IncrementalMarkdownParser();
      for (let end = 0; end < text.length; end += stride) parser.parseBlocks(text.slice(0, end));
      expect(parser.parseBlocks(text)).toEqual(
        lexer(text, { gfm: true, breaks: true }).filter(({ type }) => type !== 'space'),
      );
    }),
    { seed: 6, numRuns: 300 },
  );
});

test('closed blocks are not parsed again, unless the preceding text changes', () => {
  const parser = new IncrementalMarkdownParser();
  const [first] = parser.parseBlocks('One\n\nTwo\n\nThree');
  expect(parser.parseBlocks('One\n\nTwo\n\nThree and more')[0]).toBe(first);
  expect(parser.parseBlocks('Other')).toMatchObject([{ text: 'Other' }]);
});

test.each([
  ['- one\n- two\n- th', 'ree', 'items'],
  ['|a|\n|-|\n|one|\n|tw', 'o|', 'rows'],
])('appending to %j preserves the identity of its first entry', (text, more, entries) => {
  const parser = new IncrementalMarkdownParser();
  const getFirstEntry = (source: string) => Object(parser.parseBlocks(source)[0])[entries][0];
  expect(getFirstEntry(text)).toBe(getFirstEntry(text + more));
});

test('code is split into short chunks whose concatenation equals it', () => {
  fc.assert(
    fc.property(fc.array(fc.constantFrom('x', 'x', 'x', ''), { maxLength: 600, size: 'max' }), (lines) => {
      const chunks = splitCodeIntoChunks(lines.join('\n'));
      expect(chunks.join('')).toBe(lines.join('\n'));
      for (const piece of chunks) expect(piece.split('\n').length).toBeLessThanOrEqual(61);
    }),
    { seed: 6 },
  );
});

test('a reference link is parsed while streaming, and gets its URL when the definition arrives', () => {
  const parser = new IncrementalMarkdownParser();
  const getLinkUrls = (source: string, isStreaming: boolean) =>
    Object(parser.parseBlocks(source, isStreaming)[0]).tokens.flatMap(({ href }: { href?: string }) => href ?? []);
  const text = 'See [the docs][Ref] and grid[i][j].\n\nTwo\n\nThree\n\nFour\n\n';
  expect(getLinkUrls(text, true)).toEqual(['']);
  expect(getLinkUrls(`${text}[ref]: https://exa`, true)).toEqual(['https://exa']);
  const complete = `${text}[ref]: https://example.com\n\nFive\n\nSix\n\nSeven`;
  expect(getLinkUrls(complete, true)).toEqual(['https://example.com']);
  expect(getLinkUrls(complete, false)).toEqual(['https://example.com']);
});
