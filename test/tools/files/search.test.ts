import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { listWorkspaceFiles } from '../../../extension/tools/files/file-walk';
import { findRipgrep } from '../../../extension/workspace/ripgrep';
import { createTempDirectory } from '../../support/isolate';
import { KEY, generateNumberedLines, createToolHarness, writeFiles } from '../harness';

function createProject() {
  const harness = createToolHarness({
    files: {
      '.gitignore': 'built.ts\n',
      '.git/config': 'needle',
      '.env': 'needle=secret',
      '.aws/credentials': 'needle',
      'built.ts': 'needle',
      'src/a.ts': 'before\r\nneedle\r\nafter\r\n',
      'src/deep/b.md': 'NEEDLE --flag',
    },
  });
  const outside = writeFiles(createTempDirectory(), { 'o.ts': 'needle' });
  symlinkSync(outside, harness.path('folder-link'));
  symlinkSync(join(outside, 'o.ts'), harness.path('link.ts'));
  return harness;
}

test('grep skips ignored files, secrets and symlinks for any glob', async () => {
  const harness = createProject();
  for (const glob of [undefined, '*', '**/*', '*.ts', '*.{ts,env}', 'src/**', '!*.md']) {
    expect(await harness.call('grep', { pattern: 'needle', glob })).toMatchObject({
      text: 'src/a.ts\n2:needle',
      outcome: '1 match',
    });
  }
  expect(await harness.text('grep', { pattern: 'needle', glob: '.env' })).toBe('No matches.');
  expect(harness.asked).toEqual([]);
});

test('grep searches a secret or a link that is named, once the user agrees', async () => {
  const harness = createProject();
  expect(await harness.text('grep', { pattern: 'needle', path: '.env' })).toBe('.env\n1:needle=secret');
  expect(await harness.text('grep', { pattern: 'needle', path: 'folder-link' })).toMatch(/o\.ts\n1:needle$/);
  expect(harness.asked.map(({ concern }) => concern)).toEqual(['secret', 'outside']);
});

test('grep applies its options and never parses a pattern as an option', async () => {
  const harness = createProject();
  expect(await harness.text('grep', { pattern: 'needle$', context: 1 })).toBe('src/a.ts\n1-before\n2:needle\n3-after');
  expect(await harness.text('grep', { pattern: 'needle', ignore_case: true, files_only: true })).toBe(
    'src/a.ts\nsrc/deep/b.md',
  );
  expect(await harness.text('grep', { pattern: '--flag', path: 'src' })).toBe('src/deep/b.md\n1:NEEDLE --flag');
  expect(await harness.text('grep', { pattern: 'needle\\s*\\nafter' })).toBe('src/a.ts\n2:needle\n3:after');
  await expect(harness.call('grep', { pattern: '(' })).rejects.toThrow('unclosed group');
});

test('grep bounds its lines and their number, and cuts no key in two', async () => {
  const files = { many: generateNumberedLines(5000), wide: `wide${'x'.repeat(285)}${KEY}${'x'.repeat(100_000)}` };
  const harness = createToolHarness({ files, settings: { 'toolOutput.mode': 'off' } });
  expect(await harness.text('grep', { pattern: 'line' })).toMatch(/2000:line 2000\n\[Stopped after 2000 lines/);
  const wide = await harness.text('grep', { pattern: 'wide' });
  expect(wide.length).toBeLessThan(320);
  expect(wide).not.toContain('sk-');
});

test('listing follows .gitignore and no link', async () => {
  const harness = createProject();
  const names = ['.aws/credentials', '.env', '.gitignore', 'src/a.ts', 'src/deep/b.md'];
  expect(await harness.text('list_files', {})).toBe(names.join('\n'));
  expect(await harness.text('list_files', { glob: '*.ts' })).toBe('src/a.ts');
  expect(await harness.text('list_files', { path: 'src', glob: 'deep/*' })).toBe('src/deep/b.md');
  expect(await listWorkspaceFiles(harness.workspace)).toEqual(names.map(harness.path));
});

test('.gitignore counts outside a repository too', async () => {
  const harness = createToolHarness({ files: { '.gitignore': 'node_modules\n', 'node_modules/a.js': '' } });
  expect(await harness.text('list_files', {})).toBe('.gitignore');
});

test('a long listing shows deep folders as counts', async () => {
  const files = Object.fromEntries(Array.from({ length: 300 }, (_, at) => [`src/part${at % 2}/${at}.ts`, '']));
  const harness = createToolHarness({ files: { ...files, 'README.md': '' } });
  expect(await harness.call('list_files', {})).toMatchObject({
    text: 'README.md\nsrc/part0/ (150 files)\nsrc/part1/ (150 files)',
    outcome: '301 files',
  });
});

test("the editor's own ripgrep comes first", async () => {
  const index = 'node_modules/@vscode/ripgrep/bin/rg';
  const appRoot = writeFiles(createTempDirectory(), { [index]: '' });
  expect(await findRipgrep(appRoot)).toBe(join(appRoot, index));
  expect(await findRipgrep(createTempDirectory())).toBe(await findRipgrep());
});

test('grep matches in a file with a NUL and explains basic regex alternation', async () => {
  const harness = createToolHarness({ files: { log: 'a\0\nfailed\n' } });
  expect(await harness.text('grep', { pattern: 'failed', path: 'log' })).toBe('log\n2:failed');
  expect(await harness.text('grep', { pattern: 'a\\|b' })).toContain('alternatives take a plain |');
});

test('grep shows the part of a long line that matches', async () => {
  const harness = createToolHarness({ files: { min: `7:8:around\n${'é'.repeat(2000)}needle${'x'.repeat(2000)}\n` } });
  expect(await harness.text('grep', { pattern: 'needle', context: 1 })).toMatch(
    /^min\n1-7:8:around\n2:…é{100,}needlex{100,}…$/,
  );
});

test('grep separates context groups that are not adjacent', async () => {
  const harness = createToolHarness({ files: { a: 'x\n2\n3\n4\nx\n6\nx\n' } });
  expect(await harness.text('grep', { pattern: 'x', context: 1 })).toBe('a\n1:x\n2-2\n--\n4-4\n5:x\n6-6\n7:x');
});
