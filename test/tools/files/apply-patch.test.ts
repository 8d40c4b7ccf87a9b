import { chmodSync, existsSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { structuredPatch } from 'diff';
import { expect, test } from 'vitest';
import { findHunkSplices } from '../../../extension/tools/files/patch/match-hunks';
import { applySplices } from '../../../extension/tools/files/splice';
import { listSessionChanges } from '../../../extension/workspace/changes';
import { createToolHarness, KEY } from '../harness';

const applyPatch = (harness, body) =>
  harness.text('apply_patch', { input: `*** Begin Patch\n${body}\n*** End Patch\n` });

test.each([
  ['CRLF and a byte-order mark', '\uFEFFa\r\nb\r\n', '@@\n a\n-b\n+B\n+C', '\uFEFFa\r\nB\r\nC\r\n'],
  ['no final newline', 'a\nb', '-b\n+B', 'a\nB'],
  ['an append after no final newline', 'a', '@@\n+b', 'a\nb'],
  ['a deleted last line', 'a\nb', ' a\n-b', 'a'],
  ['an empty file', '', '@@\n+a', 'a\n'],
  ['an anchor', 'f:\n x\ng:\n x\n', '@@ g:\n- x\n+ y', 'f:\n x\ng:\n y\n'],
  ['nested anchors', 'A\nf\nx\nB\nf\nx\nx\n', '@@ B\n@@ f\n-x\n+y', 'A\nf\nx\nB\nf\ny\nx\n'],
  ['an insertion after an anchor', 'a\nb\n', '@@ a\n+new', 'a\nnew\nb\n'],
  ['the end-of-file marker', 'x\nx\n', '@@\n-x\n+y\n*** End of File', 'x\ny\n'],
  ['repeated hunks', 'x\na\nx\n', '@@\n-x\n+y\n@@\n-x\n+z', 'y\na\nz\n'],
  ['hunks out of order', 'a\nb\nc\n', '@@\n-c\n+C\n@@\n-a\n+A', 'A\nb\nC\n'],
  ['a unified diff header', 'a\nb\n', '@@ -7,2 +7,2 @@\n a\n-b\n+B', 'a\nB\n'],
  ['empty lines without a prefix', 'a\n\nb\n', '@@\n a\n\n-b\n+B\n', 'a\n\nB\n'],
  ['typographic context', '“a” – \nb\n', '@@\n "a" -\n-b\n+B', '“a” – \nB\n'],
  ['marker-like content', 'a\n', '@@\n a\n+*** End Patch', 'a\n*** End Patch\n'],
])('updates a file with %s', async (_, before, hunks, after) => {
  const harness = createToolHarness({ files: { a: before } });
  await applyPatch(harness, `*** Update File: a\n${hunks}`);
  expect(harness.read('a')).toBe(after);
});

test('applies any diff of two texts', () => {
  const { redactor } = createToolHarness().log;
  const lines = fc.uniqueArray(fc.constantFrom(...'abcdefghij'), { minLength: 1 });
  const property = fc.property(lines, lines, fc.constantFrom('', '\n'), (oldLines, newLines, ending) => {
    const [before, after] = [oldLines.join('\n'), newLines.join('\n')];
    const { hunks } = structuredPatch('', '', `${before}\n`, `${after}\n`, '', '', { context: 1 });
    const text = before + ending;
    const splices = findHunkSplices(
      text,
      hunks.map(({ lines }) => ({ anchors: [], lines })),
      'a',
      redactor,
    );
    expect(applySplices(text, text, splices)).toBe(after + ending);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('adds, moves, deletes and rewrites files in one call', async () => {
  const harness = createToolHarness({ files: { 'run.sh': 'a\nb\n', old: 'x\n', again: 'x\n' } });
  chmodSync(harness.path('run.sh'), 0o755);
  const text = await applyPatch(
    harness,
    '*** Add File: src/new\n+one\n+\n\n*** Update File: run.sh\n*** Move to: bin/run.sh\n@@\n-b\n+B\n*** Delete File: old\n*** Delete File: again\n*** Add File: again\n+y',
  );
  expect(text).toBe(
    'Created src/new.\nMoved run.sh to bin/run.sh, line 2.\nDeleted old.\nDeleted again.\nCreated again.',
  );
  expect(['src/new', 'bin/run.sh', 'again'].map(harness.read)).toEqual(['one\n\n', 'a\nB\n', 'y\n']);
  expect(['run.sh', 'old'].filter((name) => existsSync(harness.path(name)))).toEqual([]);
  expect(statSync(harness.path('bin/run.sh')).mode & 0o777).toBe(0o755);
});

test.each([
  ['*** Update File: b\n@@\n-let  x = 2;\n+y', /hunk 1 of b does not match[^]*line 1:\nlet x = 1;/],
  ['*** Update File: b\n@@\n-same\n+y', /matches at lines 2 and 3/],
  ['*** Update File: b\n@@ absent\n+y', /"@@" line was not found/],
  ['*** Update File: b\nsame', /line 6 of the patch is invalid/],
  ['*** Update File: b\n*** Move to: link', /exists/],
  ['*** Add File: b\n+y', /b: Nothing was written: the file exists/],
  ['*** Delete File: absent', /There is no file/],
  ['*** Delete File: link', /symlink/],
  ['*** Delete File: unsaved', /unsaved changes/],
])('changes nothing if a later section fails: %j', async (section, message) => {
  const harness = createToolHarness({ files: { a: 'a\n', b: 'let x = 1;\nsame\nsame\n', target: '', unsaved: '' } });
  symlinkSync('target', harness.path('link'));
  harness.unsaved.set(harness.path('unsaved'), 'typed');
  await expect(applyPatch(harness, `*** Update File: a\n-a\n+A\n${section}`)).rejects.toThrow(message);
  expect([harness.read('a'), harness.log.getEventsByType('file_change')]).toEqual(['a\n', []]);
});

test('refuses a truncated patch', async () => {
  const input = '*** Begin Patch\n*** Add File: a\n+a';
  await expect(createToolHarness().call('apply_patch', { input })).rejects.toThrow('End Patch');
});

test('rolls back earlier files if a write fails', async () => {
  const harness = createToolHarness({ files: { a: 'a\n' } });
  // The second file is written where the third needs a directory.
  const patch = '*** Update File: a\n-a\n+A\n*** Add File: x\n+x\n*** Add File: x/y\n+y';
  await expect(applyPatch(harness, patch)).rejects.toThrow('other files of this call are unchanged');
  expect([harness.read('a'), existsSync(harness.path('x')), listSessionChanges(harness.log)]).toEqual([
    'a\n',
    false,
    [],
  ]);
});

test('writes nothing if one file changes during the approval', async () => {
  const harness = createToolHarness({ files: { a: 'a\n', b: 'b\n' } });
  harness.onPermissionRequest = () => writeFileSync(harness.path('b'), 'user\n');
  await expect(applyPatch(harness, '*** Update File: a\n-a\n+A\n*** Delete File: b')).rejects.toThrow('changed while');
  expect(['a', 'b'].map(harness.read)).toEqual(['a\n', 'user\n']);
});

test('keeps a provider key that the model sees as a placeholder', async () => {
  const harness = createToolHarness({ files: { a: `key=${KEY}\nb\n` } });
  const [keyLine] = (await harness.text('read_file', { path: 'a' })).split('\n');
  await applyPatch(harness, `*** Update File: a\n ${keyLine}\n-b\n+B`);
  expect(harness.read('a')).toBe(`key=${KEY}\nB\n`);
});
