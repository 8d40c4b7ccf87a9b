import { execFileSync } from 'node:child_process';
import { symlinkSync, truncateSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { resolveAndClassifyPath } from '../../../extension/workspace/paths';
import { createTempDirectory } from '../../support/isolate';
import { KEY, generateNumberedLines, createToolHarness, writeFiles } from '../harness';

function createPng(width, height) {
  const bytes = Buffer.from('89504e470d0a1a0a0000000d4948445200000000000000000806000000', 'hex');
  bytes.writeUInt32BE(width, 16);
  bytes.writeUInt32BE(height, 20);
  return bytes;
}

test('a read is the bare text, with a header only for a part, and asks nothing', async () => {
  const harness = createToolHarness({ files: { 'a.txt': '\uFEFFone\r\ntwo\r\nthree' } });
  expect(await harness.call('read_file', { path: 'a.txt' })).toMatchObject({
    text: 'one\ntwo\nthree',
    outcome: '3 lines',
  });
  expect(await harness.text('read_file', { path: 'a.txt', start_line: 1, end_line: 9 })).toBe('one\ntwo\nthree');
  expect(await harness.text('read_file', { path: 'a.txt', start_line: 2, end_line: 2 })).toBe(
    '[Lines 2-2 of 3]\ntwo\n',
  );
  await expect(harness.call('read_file', { path: 'a.txt', start_line: 4 })).rejects.toThrow('has 3 lines');
  expect(harness.asked).toEqual([]);
});

test('a whole read of a large file spills, and a ranged one keeps to the read-back limits', async () => {
  const files = { 'long.txt': generateNumberedLines(3000), 'wide.txt': `${'x'.repeat(999)}\n`.repeat(100) };
  const harness = createToolHarness({ files });
  expect((await harness.call('read_file', { path: 'long.txt' })).reduced).toBe('spilled');
  expect(await harness.text('read_file', { path: 'long.txt', start_line: 1 })).toBe(
    `[Lines 1-1000 of 3000]\n${generateNumberedLines(1000)}`,
  );
  expect((await harness.call('read_file', { path: 'wide.txt', start_line: 1 })).outcome).toBe('lines 1-50 of 100');
  const small = createToolHarness({ files, limit: 16_000 });
  expect((await small.call('read_file', { path: 'wide.txt', start_line: 1 })).outcome).toBe('lines 1-8 of 100');
});

test('a whole read includes a remainder below the spill threshold, within the character limit', async () => {
  const createLines = (lineCount, lineChars) => `${'x'.repeat(lineChars - 1)}\n`.repeat(lineCount);
  const files = { 'a.txt': createLines(1499, 20), 'b.txt': createLines(1500, 20), 'c.txt': createLines(1010, 50) };
  const harness = createToolHarness({ files });
  expect(await harness.text('read_file', { path: 'a.txt' })).toBe(files['a.txt']);
  for (const path of ['b.txt', 'c.txt']) expect(await harness.text('read_file', { path })).toMatch(/^\[Lines 1-1000 /);
});

test('a cut through a long line leaves no part of a key', async () => {
  const harness = createToolHarness({ files: { 'a.txt': 'x'.repeat(49_985) + KEY + 'y'.repeat(100) } });
  const text = await harness.text('read_file', { path: 'a.txt', start_line: 1 });
  expect(text).toContain('start_char 50001');
  expect(text).not.toContain('sk-test');
});

test('what cannot be read as text is refused with the cause', async () => {
  const harness = createToolHarness({ files: { 'a.bin': Buffer.from([1, 0, 2]), 'huge.txt': '', 'dir/x': '' } });
  truncateSync(harness.path('huge.txt'), 21_000_000);
  execFileSync('mkfifo', [harness.path('pipe')]);
  const causes = {
    'a.bin': 'binary',
    'huge.txt': 'limit of 20 MB',
    dir: 'is a folder',
    pipe: 'not a file',
    gone: 'no file',
    'a.bin/x': 'not a folder',
  };
  for (const [path, cause] of Object.entries(causes))
    await expect(harness.call('read_file', { path })).rejects.toThrow(cause);
});

test('images come back as images, by their real type and within limits', async () => {
  const files = {
    'a.jpg': createPng(20, 10),
    'tall.png': createPng(20, 9000),
    'big.png': Buffer.alloc(4_000_000),
    'fake.png': 'text',
  };
  const harness = createToolHarness({ files });
  expect((await harness.call('read_file', { path: 'a.jpg' })).images).toEqual([
    { mediaType: 'image/png', data: createPng(20, 10).toString('base64') },
  ]);
  await expect(harness.call('read_file', { path: 'tall.png' })).rejects.toThrow('8000 a side');
  await expect(harness.call('read_file', { path: 'big.png' })).rejects.toThrow('3.75 MB');
  await expect(harness.call('read_file', { path: 'fake.png' })).rejects.toThrow('not a valid');
});

test('outside files and secrets ask first, under any name', async () => {
  const outside = writeFiles(createTempDirectory(), { 'o.txt': 'private' });
  const harness = createToolHarness({ files: { '.env': 'A=1' } });
  symlinkSync(outside, harness.path('link'));
  symlinkSync(harness.path('.env'), harness.path('innocent.txt'));
  harness.refuse();
  for (const path of ['link/o.txt', `../${basename(outside)}/o.txt`, '.env', 'innocent.txt']) {
    await expect(harness.call('read_file', { path })).rejects.toThrow('refused');
  }
  const away = { kind: 'read', path: join(outside, 'o.txt'), concern: 'outside' };
  const secret = { kind: 'read', path: harness.path('.env'), concern: 'secret' };
  expect(harness.asked).toEqual([
    { ...away, linkPath: harness.path('link/o.txt') },
    away,
    secret,
    { ...secret, linkPath: harness.path('innocent.txt') },
  ]);
});

test('secret files are distinguished from templates and source files', () => {
  const { workspace } = createToolHarness();
  const secrets = ['.env', 'app/.env.local', 'prod.env', '.ENV', 'tls/server.key', '~/.ssh/config', 'secrets.yaml'];
  const others = ['.env.example', 'env.ts', '.environment/a', 'id_rsa.pub', 'src/secrets.ts', 'keys.json'];
  expect([...secrets, ...others].filter((path) => resolveAndClassifyPath(workspace, path).secret)).toEqual(secrets);
});

test('every root of a workspace is inside, and with no folder everything asks', async () => {
  const second = writeFiles(createTempDirectory(), { 'b.txt': 'second' });
  const harness = createToolHarness();
  harness.workspace.folders.push(second);
  expect(await harness.text('read_file', { path: `${basename(second)}/b.txt` })).toBe('second');
  expect(await harness.text('grep', { pattern: 'sec' })).toBe(`${join(second, 'b.txt')}\n1:second`);
  expect(harness.asked).toEqual([]);

  harness.workspace.folders = [];
  expect(await harness.text('read_file', { path: join(second, 'b.txt') })).toBe('second');
  expect(harness.asked).toMatchObject([{ concern: 'outside' }]);
  await expect(harness.call('list_files', {})).rejects.toThrow('No folder is open');
  expect(await harness.text('shell', { command: 'pwd' })).toBe(`${process.env.HOME}\n`);
});

test('the home folder and file addresses are understood as models write them', () => {
  const { workspace, path } = createToolHarness();
  for (const given of ['~/a', '$HOME/a', '${HOME}/a'])
    expect(resolveAndClassifyPath(workspace, given)).toEqual(resolveAndClassifyPath(workspace, join(homedir(), 'a')));
  expect(resolveAndClassifyPath(workspace, pathToFileURL(path('a b')).href).path).toBe(path('a b'));
});

test("Longwick's own settings are secret, also where they are linked into the workspace", () => {
  const { workspace, path } = createToolHarness({ files: { 'dotfiles/longwick/settings.json': '{}' } });
  symlinkSync(path('dotfiles'), join(homedir(), '.config'));
  expect(resolveAndClassifyPath(workspace, 'dotfiles/longwick/settings.json').secret).toBe(true);
});
