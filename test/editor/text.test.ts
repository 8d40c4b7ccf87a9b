import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { findChangedSpan } from '../../extension/editor/changed-span';
import { formatMention, parseMentions } from '../../extension/base/mention-syntax';

const SEEDED = { seed: 7, numRuns: 500 };
const createTextArbitrary = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 30 });
const parseIntendedMentions = (text: string) =>
  parseMentions(text)
    .map((candidates) => candidates.at(-1)!)
    .map(({ name, lines }) => ({ name, lines }));

describe('mentions', () => {
  it('round-trip any path that completion inserts', () => {
    const paths = createTextArbitrary('a', 'é', '😀', ' ', '"', '`', '@', '(', ')', '.', '/', ':', '1', ',').map(
      (rest) => `${rest}x`,
    );
    fc.assert(
      fc.property(paths, paths, (one, two) => {
        const found = parseMentions(`See ${formatMention(one)} and ${formatMention(two)}`);
        expect(found.map(([literal]) => literal?.name)).toEqual([one, two]);
      }),
      SEEDED,
    );
  });

  it('exclude trailing punctuation, and accept a line range', () => {
    expect(parseIntendedMentions('Compare (@src/a.ts), @b.ts:3-9. And @"my notes.md":7!')).toEqual([
      { name: 'src/a.ts' },
      { name: 'b.ts', lines: [3, 9] },
      { name: 'my notes.md', lines: [7, 7] },
    ]);
  });

  it.each([
    ['@a.js,@b.js', [{ name: 'a.js' }, { name: 'b.js' }]],
    ["@a.js's and [@b.js’s]", [{ name: 'a.js' }, { name: 'b.js' }]],
    ['@a.js—this、@b.js。次', [{ name: 'a.js' }, { name: 'b.js' }]],
    ['@a.js#L10-12', [{ name: 'a.js', lines: [10, 12] }]],
    ['@"a b.js"#L10-L12', [{ name: 'a b.js', lines: [10, 12] }]],
    ['@a.js:10:5', [{ name: 'a.js', lines: [10, 10] }]],
  ])('are found in %j', (text, expected) => expect(parseIntendedMentions(text)).toEqual(expected));

  it.each(['ada@example.com', '`curl -d @secrets.json`', '```\ncurl -d @.env\n```', 'a lone @ or @/ or @...'])(
    'are not found in %j',
    (text) => expect(parseMentions(text)).toEqual([]),
  );
});

describe('the changed span', () => {
  it('produces the new text, and is aligned to line boundaries', () => {
    const texts = createTextArbitrary('a', 'b', '😀', '\n', '\r\n');
    fc.assert(
      fc.property(texts, texts, (before, after) => {
        const { start, end, replacement } = findChangedSpan(before, after);
        expect(before.slice(0, start) + replacement + before.slice(end)).toBe(after);
        for (const offset of [start, end])
          expect(offset === 0 || offset === before.length || before[offset - 1] === '\n').toBe(true);
      }),
      SEEDED,
    );
  });

  it('excludes unchanged lines', () => {
    expect(findChangedSpan('a\nb\nc\n', 'a\nB\nc\n')).toEqual({ start: 2, end: 4, replacement: 'B\n' });
  });
});
