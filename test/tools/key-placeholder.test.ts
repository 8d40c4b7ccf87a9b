import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { REMOVED_KEY } from '../../extension/base/redaction';
import { listChangedFiles } from '../../extension/workspace/changes';
import { readSnapshotForDisplay } from '../../extension/workspace/snapshots';
import { undoChanges } from '../../extension/workspace/undo';
import { KEY, createToolHarness } from './harness';

const FILE = `port=1\r\nkey=${KEY}\r\n`;
const edit = (harness, old_text, new_text) => harness.call('edit_file', { path: 'a', old_text, new_text });
const undo = ({ log, workspace }) => undoChanges(log, workspace, listChangedFiles(log, 0));

test('a file that is written back as it was read keeps its key', async () => {
  const harness = createToolHarness({ files: { a: FILE } });
  const seen = await harness.text('read_file', { path: 'a' });
  await harness.call('write_file', { path: 'a', content: `${seen}more=2\n` });
  expect([seen.includes(KEY), harness.read('a')]).toEqual([false, `${FILE}more=2\r\n`]);
});

test("an edit may quote a key's line, and may take the key out", async () => {
  const harness = createToolHarness({ files: { a: FILE } });
  await edit(harness, `port=1\nkey=${REMOVED_KEY}`, `port=2\n  key=${REMOVED_KEY}`);
  expect(harness.read('a')).toBe(`port=2\r\n  key=${KEY}\r\n`);
  await edit(harness, `key=${REMOVED_KEY}`, 'key=$KEY');
  expect(harness.read('a')).toBe('port=2\r\n  key=$KEY\r\n');
});

test.each([
  ['edit_file', { path: 'a', old_text: `key=${REMOVED_KEY}`, new_text: `url=?${REMOVED_KEY}` }],
  ['write_file', { path: 'a', content: `renamed=${REMOVED_KEY}` }],
  ['write_file', { path: 'moved', content: `key=${REMOVED_KEY}` }],
  ['shell', { command: `cat > a <<EOF\nkey=${REMOVED_KEY}\nEOF` }],
])('the placeholder is never written: %s %j', async (name, input) => {
  const harness = createToolHarness({ files: { a: FILE } });
  await harness.call('read_file', { path: 'a' });
  await expect(harness.call(name, input)).rejects.toThrow('could destroy that key');
  expect([readdirSync(harness.directory), harness.read('a')]).toEqual([['a'], FILE]);
});

test('a line that matches two keys is rejected', async () => {
  const text = `key=${KEY}\nkey=another-key-0123\n`;
  const harness = createToolHarness({ files: { a: text } });
  harness.log.redactor.setKeys({ values: [KEY, 'another-key-0123'], envNames: [] });
  const content = `${await harness.text('read_file', { path: 'a' })}more\n`;
  await expect(harness.call('write_file', { path: 'a', content })).rejects.toThrow('could destroy that key');
  expect(harness.read('a')).toBe(text);
});

test('a file that already contains the placeholder can be edited', async () => {
  const harness = createToolHarness({ files: { a: `One ${REMOVED_KEY}` } });
  await edit(harness, `One ${REMOVED_KEY}`, `Two ${REMOVED_KEY}`);
  expect(harness.read('a')).toBe(`Two ${REMOVED_KEY}`);
});

test('snapshots hold no key, and undo puts it back or leaves the file alone', async () => {
  const harness = createToolHarness({ files: { a: FILE } });
  await edit(harness, 'port=1', 'port=2');
  const directory = join(harness.log.file.directory, 'snapshots');
  expect(readdirSync(directory).map((name) => readFileSync(join(directory, name), 'utf8').includes(KEY))).toEqual([
    false,
    false,
  ]);

  harness.log.redactor.setKeys({ values: [], envNames: [] });
  expect(readSnapshotForDisplay(harness.log, listChangedFiles(harness.log, 0)[0].before)).toBe(
    FILE.replace(KEY, REMOVED_KEY),
  );
  expect((await undo(harness)).skipped[0].reason).toContain('no longer set');
  harness.log.redactor.setKeys({ values: [KEY], envNames: [] });
  await undo(harness);
  expect(harness.read('a')).toBe(FILE);
});
