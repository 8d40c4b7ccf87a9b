import fc from 'fast-check';
import { expect, test } from 'vitest';
import { applySuggestion, findCompletionTarget, getDefaultSuggestionIndex } from '../../../webview/composer/completion';

const findTargetAtEnd = (text: string) => findCompletionTarget(text, text.length);
const createSuggestion = (text: string) => ({ text, label: text });

test.each([
  ['/mo', { kind: 'commands', line: '/mo' }],
  ['See @src/a', { kind: 'mentions', typed: 'src/a' }],
  ['See @"my fi', { kind: 'mentions', typed: 'my fi' }],
  ['/review @a', { kind: 'mentions', typed: 'a' }],
  ['me@example', undefined],
  ['See @a.ts now', undefined],
  ['/pin one\ntwo', undefined],
])('%j completes as %j', (text, query) => expect(findTargetAtEnd(text)?.query).toEqual(query));

test('a suggestion replaces only the mention at the caret', () => {
  const words = fc.string({ unit: fc.constantFrom('a', ' b', ' @c', '\n', '😀') });
  fc.assert(
    fc.property(words, words, (before, after) => {
      const text = `${before} @ca x${after}`;
      const [result, caret] = applySuggestion(
        text,
        findCompletionTarget(text, before.length + 4)!,
        createSuggestion('@cart.js'),
      );
      expect([result.slice(0, caret), result.slice(caret)]).toEqual([`${before} @cart.js `, `x${after}`]);
    }),
    { seed: 6 },
  );
});

test.each([
  ['/stat', ['/status'], true],
  ['/co', ['/compact ', '/cost'], true],
  ['/compact', ['/autocompact ', '/compact '], false],
  ['/model sonnet', ['/model anthropic/claude-sonnet-4-5'], true],
  ['/undo ', ['/undo skip'], false],
  ['/plan ON', ['/plan on'], false],
  ['Read @a.ts', ['@data.ts', '@a.ts'], false],
])('Enter on %j with %j completes: %s', (text, offers, completes) => {
  expect(getDefaultSuggestionIndex(findTargetAtEnd(text)!, offers.map(createSuggestion))).toBe(
    completes ? 0 : undefined,
  );
});

test.each([
  ['@sr', '@src/', 'src/'],
  ['@a.js,@my', '@"my files/"', 'my files/'],
])('completion of %j continues within the directory %j', (text, directory, typed) => {
  const completed = applySuggestion(text, findTargetAtEnd(text)!, createSuggestion(directory));
  expect(findCompletionTarget(...completed)?.query).toEqual({ kind: 'mentions', typed });
});
