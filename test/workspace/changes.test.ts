import { appendFileSync, existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hashContent } from '../../extension/base/hash';
import { openSession, getSessionDirectory } from '../../extension/session/store';
import { listChangedFiles } from '../../extension/workspace/changes';
import { readSnapshotForDisplay } from '../../extension/workspace/snapshots';
import { restoreFilesTo, undoChanges } from '../../extension/workspace/undo';
import { createToolHarness } from '../tools/harness';

const edit = (harness, old_text, new_text) => harness.call('edit_file', { path: 'a', old_text, new_text });
const undoAll = ({ log, workspace }) => undoChanges(log, workspace, listChangedFiles(log, 0));

test('changes are summed up by file and undone to the byte, also after a restart', async () => {
  const harness = createToolHarness({ files: { a: '\uFEFFone\r\n' } });
  await edit(harness, 'one', 'two');
  await edit(harness, 'two', 'three');
  await harness.call('write_file', { path: 'b', content: 'new' });

  const log = openSession(harness.log.id);
  const [a, b] = listChangedFiles(log, 0);
  expect([readSnapshotForDisplay(log, a.before), readSnapshotForDisplay(log, a.after), b.before]).toEqual([
    '\uFEFFone\r\n',
    '\uFEFFthree\r\n',
    null,
  ]);
  expect(statSync(join(getSessionDirectory(log.id), 'snapshots', `${a.before}.snapshot`)).mode & 0o777).toBe(0o600);
  expect(await undoAll({ ...harness, log })).toEqual({ restored: [a.path, b.path], skipped: [] });
  expect([harness.read('a'), existsSync(b.path)]).toEqual(['\uFEFFone\r\n', false]);
  expect(listChangedFiles(log, 0).map(({ undone }) => undone)).toEqual([true, true]);
});

test('a session that is not saved can undo, and leaves no snapshots', async () => {
  const harness = createToolHarness({ files: { a: 'one' }, save: false });
  await edit(harness, 'one', 'two');
  await undoAll(harness);
  expect([harness.read('a'), existsSync(getSessionDirectory(harness.log.id))]).toEqual(['one', false]);
});

test.each([
  ['saved since', async (harness) => appendFileSync(harness.path('a'), ' mine'), 'two mine'],
  ['typed since', async (harness) => harness.unsaved.set(harness.path('a'), 'two mine'), 'two mine'],
  [
    'saved between two edits',
    (harness) => (appendFileSync(harness.path('a'), ' mine'), edit(harness, 'two', 'three')),
    'three mine',
  ],
])('undo leaves what the user %s', async (_, interfere, left) => {
  const harness = createToolHarness({ files: { a: 'one' } });
  await edit(harness, 'one', 'two');
  await interfere(harness);
  expect(await undoAll(harness)).toEqual({
    restored: [],
    skipped: [{ path: harness.path('a'), reason: expect.stringContaining('changed') }],
  });
  expect(harness.unsaved.get(harness.path('a')) ?? harness.read('a')).toBe(left);
});

test('an edit of an unsaved document is undone after the user has saved it', async () => {
  const harness = createToolHarness({ files: { a: '\uFEFFone' } });
  harness.unsaved.set(harness.path('a'), 'one typed');
  await edit(harness, 'one', 'two');
  harness.unsaved.clear();
  writeFileSync(harness.path('a'), '\uFEFFtwo typed');
  await undoAll(harness);
  expect(harness.read('a')).toBe('\uFEFFone typed');
});

test('files follow a move back in the tree, and forward again to the branch that was left', async () => {
  const harness = createToolHarness({ files: { a: 'one' } });
  const { log, workspace } = harness;
  const early = await edit(harness, 'one', 'two');
  const late = await edit(harness, 'two', 'three');
  log.append({ type: 'branch' }, early.id);
  await restoreFilesTo(log, workspace, early.id);
  expect(harness.read('a')).toBe('two');

  await edit(harness, 'two', 'other');
  log.append({ type: 'branch' }, late.id);
  await restoreFilesTo(log, workspace, late.id);
  expect(harness.read('a')).toBe('three');
  expect(listChangedFiles(log, early.id)).toMatchObject([{ undone: false }]);
});

test('unencoded snapshots, as version 0.1.0 wrote them, are undone', async () => {
  const harness = createToolHarness({ files: { a: 'néw\n' } });
  const directory = join(getSessionDirectory(harness.log.id), 'snapshots');
  mkdirSync(directory, { recursive: true });
  for (const text of ['öld\n', 'néw\n']) writeFileSync(join(directory, hashContent(text)), text);
  harness.log.append({
    type: 'file_change',
    path: harness.path('a'),
    before: hashContent('öld\n'),
    after: hashContent('néw\n'),
  });
  await undoAll(harness);
  expect(harness.read('a')).toBe('öld\n');
});
