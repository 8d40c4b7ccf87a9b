import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  parseFileReference,
  isExternalUrl,
  parseFileLink,
  splitReferences,
} from '../../../webview/markdown/references';

test.each([
  ['index.ts', 'index.ts', undefined],
  ['src/a.zig:12', 'src/a.zig', 12],
  ['a.ts:12:5', 'a.ts', 12],
  ['a.ts:12-20', 'a.ts', 12],
  ['app/[id]/page.tsx#L7', 'app/[id]/page.tsx', 7],
  ['app/(shop)/[id]/page.tsx:2', 'app/(shop)/[id]/page.tsx', 2],
  ['Makefile:2', 'Makefile', 2],
  ['C:\\code\\a.cs:3', 'C:\\code\\a.cs', 3],
])('%s is a file reference', (text, path, line) => {
  expect([parseFileReference(text), parseFileLink(text)]).toEqual([
    { path, line },
    { path, line },
  ]);
});

test.each([
  'console.log',
  'Node.js',
  'require(a).js',
  '1.5',
  'example.com:8080',
  'npm run a.js',
  'https://example.com/a.js',
])('%s is not a file reference', (text) => {
  expect(parseFileReference(text)).toBeUndefined();
});

test.each(['javascript:alert(1)', 'command:quit', 'vscode://x/y', '//host/a.ts', '\\\\host\\a.ts', '#top'])(
  'a link to %s opens nothing',
  (href) =>
    expect([isExternalUrl(href), parseFileLink(href), parseFileReference(href)]).toEqual([false, undefined, undefined]),
);

test('splitting at references preserves every character', () => {
  const findFiles = (text: string) => splitReferences(text).flatMap(({ file }) => file ?? []);
  expect(findFiles('At 10:30 it broke (src/a.ts:12), not b.ts.')).toEqual([{ path: 'src/a.ts', line: 12 }]);
  expect(findFiles('See app/(shop)/[id]/page.tsx:2.')).toEqual([{ path: 'app/(shop)/[id]/page.tsx', line: 2 }]);
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom('a.ts', ':', '12', ' ', '/', '(', '-', 'é') }), (text) => {
      const parts = splitReferences(text).map((part) => part.text);
      expect(parts.join('')).toBe(text);
    }),
    { seed: 6 },
  );
});
