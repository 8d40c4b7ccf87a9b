import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { findMatches, readChars, readLines } from '../../extension/spill/read-back';
import { REMOVED_KEY, Redactor, StreamRedactor } from '../../extension/base/redaction';

const arbitraryText = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 60, size: 'max' });
const splitIntoChunks = (text, size) =>
  Array.from({ length: Math.ceil(text.length / size) }, (_, at) => text.slice(at * size, (at + 1) * size));
const arbitraryPositiveInteger = (max) => fc.integer({ min: 1, max });

test('keys are redacted for any chunk size', () => {
  const keys = ['abababab-one', 'abababab-one-longer', 'sk-sk-sk-sk'];
  const redactor = new Redactor();
  redactor.setKeys({ values: keys, envNames: [] });
  fc.assert(
    fc.property(arbitraryText(...keys, 'ab', 'sk-', ' ', '-longer'), arbitraryPositiveInteger(25), (text, size) => {
      const stream = new StreamRedactor(redactor);
      const streamed =
        splitIntoChunks(text, size)
          .map((piece) => stream.push(piece))
          .join('') + stream.end();
      expect(streamed).toBe(redactor.redactText(text));
      for (const key of keys) expect(streamed).not.toContain(key);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('output that cannot start a key is not held back, and a stand-in key is left alone', () => {
  const redactor = new Redactor();
  redactor.setKeys({ values: ['sk-0123456789', 'none'], envNames: [] });
  expect(new StreamRedactor(redactor).push('none ready sk-0123456789\n')).toBe(`none ready ${REMOVED_KEY}\n`);
});

test('the child environment omits key variables and variables that contain a key', () => {
  vi.stubEnv('MY_PROVIDER_KEY', 'x').stubEnv('COPY', 'Bearer sk-0123456789').stubEnv('OTHER', 'kept');
  const redactor = new Redactor();
  redactor.setKeys({ values: ['sk-0123456789'], envNames: ['MY_PROVIDER_KEY'] });
  const { MY_PROVIDER_KEY, COPY, OTHER } = redactor.createChildEnvironment();
  vi.unstubAllEnvs();
  expect([MY_PROVIDER_KEY, COPY, OTHER]).toEqual([undefined, undefined, 'kept']);
});

test('paging by lines, and by characters through a long line, misses nothing', async () => {
  await fc.assert(
    fc.asyncProperty(
      arbitraryText('a', 'bcd', '\n', '😀'),
      arbitraryPositiveInteger(9),
      arbitraryPositiveInteger(4),
      fc.integer({ min: 2, max: 20 }),
      async (text, size, count, maxChars) => {
        const pieces = splitIntoChunks(text, size);
        const lines = text.match(/[^\n]*\n|[^\n]+/g) ?? [];
        for (let first = 1; first <= lines.length;) {
          const range = await readLines(pieces, first, first + count - 1, maxChars);
          expect(range.text.length <= maxChars && range.text.isWellFormed()).toBe(true);
          const rest = range.truncatedAt
            ? (await readChars(pieces, range.truncatedAt, 1000)).text.match(/^[^\n]*\n?/)[0]
            : '';
          expect(range.text + rest).toBe(lines.slice(first - 1, range.last).join(''));
          expect(range.more).toBe(range.last < lines.length || Boolean(rest));
          first = range.last + 1;
        }
        expect(await readLines(pieces, lines.length + 1, 1000, maxChars)).toEqual({
          text: '',
          last: lines.length,
          more: false,
        });
      },
    ),
    { seed: 1, numRuns: 200 },
  );
});

test('paging by characters gives the text back, and splits no character', async () => {
  await fc.assert(
    fc.asyncProperty(
      arbitraryText('a', '😀'),
      arbitraryPositiveInteger(9),
      fc.integer({ min: 2, max: 9 }),
      async (text, size, count) => {
        let read = '';
        for (let range = { last: 0, more: true, text: '' }; range.more; read += range.text) {
          range = await readChars(splitIntoChunks(text, size), range.last + 1, range.last + count);
          expect(range.text.isWellFormed()).toBe(true);
        }
        expect(read).toBe(text);
      },
    ),
    { seed: 1 },
  );
});

test('every matching line is found with its number, wherever the pieces end', async () => {
  await fc.assert(
    fc.asyncProperty(
      arbitraryText('x'.repeat(170), 'Nee.dle', 'neexdle', '\n'),
      arbitraryPositiveInteger(900),
      async (text, size) => {
        const found = new Set();
        for await (const { line, char, excerpt } of findMatches(splitIntoChunks(text, size), 'nee.dle')) {
          found.add(line);
          if (char) expect(text.slice(char - 1, char + 6)).toBe('Nee.dle');
          else expect(excerpt).toBe(text.split('\n')[line - 1]);
        }
        expect([...found]).toEqual(text.split('\n').flatMap((line, at) => (line.includes('Nee.dle') ? [at + 1] : [])));
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});
