import { symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { loadInstructions } from '../../extension/instructions';
import { findImports, loadNestedInstructions } from '../../extension/instructions/files';
import { createTestWorkspace, writeFiles } from '../support/fixtures';
import { createTempDirectory } from '../support/isolate';

async function loadSections(workspace) {
  const { sections, warnings } = await loadInstructions(workspace);
  return { texts: sections.map(({ text }) => text.slice(text.indexOf('\n\n') + 2)), warnings };
}

describe('which files are read', () => {
  const ladder = Object.entries({
    'AGENTS.md': 'agents',
    'CLAUDE.md': 'claude',
    '.github/copilot-instructions.md': 'copilot',
    '.clinerules': 'cline',
  });
  test.each([0, 1, 2, 3])('only the first existing kind, from precedence level %i', async (rung) => {
    const workspace = createTestWorkspace(Object.fromEntries(ladder.slice(rung)));
    expect(await loadSections(workspace)).toEqual({ texts: [ladder[rung][1]], warnings: [] });
  });

  test('a directory of Cline rules, in order', async () => {
    const files = {
      'AGENTS.md': ' \n',
      '.clinerules/2.md': 'two',
      '.clinerules/1.md': 'one',
      '.clinerules/a.png': 'x',
    };
    expect((await loadSections(createTestWorkspace(files))).texts).toEqual(['one', 'two']);
  });

  test('the home directory, then each workspace folder, without duplicates', async () => {
    writeFiles(homedir(), { 'AGENTS.md': 'home', '.claude/CLAUDE.md': 'unused' });
    const folders = [
      writeFiles(createTempDirectory(), { 'CLAUDE.md': 'a' }),
      writeFiles(createTempDirectory(), { 'AGENTS.md': 'b' }),
    ];
    expect((await loadSections({ folders: [...folders, homedir()] })).texts).toEqual(['home', 'a', 'b']);
    expect((await loadInstructions({ folders: [] })).sections[0].label).toBe(join(homedir(), 'AGENTS.md'));
  });

  test('a byte-order mark and CRLF change nothing', async () => {
    const files = { 'CLAUDE.md': '\uFEFF@a.md\r\nrule\r\n', 'a.md': '\uFEFFone\r\ntwo' };
    expect((await loadSections(createTestWorkspace(files))).texts).toEqual(['@a.md\nrule', 'one\ntwo']);
  });

  test.each([
    ['x'.repeat(200_001), 'over 200 kB'],
    [Buffer.from('\uFEFFrule', 'utf16le'), 'Save it as UTF-8'],
    [Buffer.from('café', 'latin1'), 'Save it as UTF-8'],
  ])('an invalid file gives a warning (%#)', async (content, why) => {
    expect(await loadSections(createTestWorkspace({ 'AGENTS.md': content }))).toEqual({
      texts: [],
      warnings: [expect.stringContaining(why)],
    });
  });

  test('all files together have a limit', async () => {
    const big = 'x'.repeat(150_000);
    const { texts, warnings } = await loadSections(
      createTestWorkspace({ 'CLAUDE.md': '@a @b @c', a: big, b: big, c: big }),
    );
    expect([texts.length, warnings]).toEqual([3, [expect.stringContaining('400,000 characters')]]);
  });
});

describe('imports', () => {
  test('resolve relative to the importing file, and tolerate cycles', async () => {
    const files = {
      'CLAUDE.md': 'See @docs/a.md. Ask me@x.md about @types/node and `@x.md`.',
      'docs/a.md': '@my\\ b.md',
      'docs/my b.md': '@../CLAUDE.md',
      'x.md': 'never',
    };
    expect(await loadSections(createTestWorkspace(files))).toEqual({
      texts: Object.values(files).slice(0, 3),
      warnings: [],
    });
  });

  test('user imports may be anywhere, except in secret files', async () => {
    writeFiles(homedir(), {
      '.claude/CLAUDE.md': '@~/notes/a.md @~/.ssh/config',
      'notes/a.md': 'mine',
      '.ssh/config': 'x',
    });
    const { texts, warnings } = await loadSections(createTestWorkspace());
    expect([texts.slice(1), warnings]).toEqual([['mine'], [expect.stringContaining('secrets')]]);
  });

  test('project imports exclude outside and secret files, also through symlinks', async () => {
    const outside = join(writeFiles(homedir(), { 'diary.md': 'private' }), 'diary.md');
    const workspace = createTestWorkspace({
      'CLAUDE.md': `@~/diary.md @${outside} @.env @out.md @env.md`,
      '.env': 'private',
    });
    const [directory] = workspace.folders;
    for (const name of ['AGENTS.md', 'out.md']) symlinkSync(outside, join(directory, name));
    symlinkSync('.env', join(directory, 'env.md'));
    const { texts, warnings } = await loadSections(workspace);
    expect(texts).toEqual([expect.stringMatching(/^@/)]);
    expect(warnings.map((text) => /outside|secrets/.exec(text)[0]).join()).toBe(
      'outside,outside,secrets,outside,secrets',
    );
  });

  test('are found in prose and never in code', () => {
    const forms = {
      prose: (path) => `See @${path}, please.`,
      item: (path) => `- (@${path})`,
      span: (path) => `Type \`see @${path}\`.`,
      mail: (path) => `me@${path}`,
      fence: (path) => `\`\`\`\`md\n\`\`\`\n@${path}\n\`\`\`\``,
    };
    const line = fc.tuple(fc.constantFrom(...Object.keys(forms)), fc.stringMatching(/^[a-z./-]{1,9}\.md$/));
    fc.assert(
      fc.property(fc.array(line), (lines) => {
        const expected = lines.filter(([form]) => form === 'prose' || form === 'item').map(([, path]) => path);
        expect(findImports(lines.map(([form, path]) => forms[form](path)).join('\n'))).toEqual(expected);
      }),
      { seed: 5 },
    );
  });
});

describe('nested files', () => {
  const files = {
    'AGENTS.md': 'root',
    'a/AGENTS.md': 'outer',
    'a/b/CLAUDE.md': 'inner @more.md',
    'a/b/more.md': 'imported',
    'node_modules/x/AGENTS.md': 'foreign',
  };

  test('load outermost first, and once', async () => {
    const workspace = createTestWorkspace(files);
    const found = await loadNestedInstructions(workspace, 'a/b/new.ts', () => false);
    expect(found.map(({ text }) => text)).toEqual([
      expect.stringMatching(/outer$/),
      expect.stringMatching(/inner[^]*imported$/),
    ]);
    expect(await loadNestedInstructions(workspace, 'a/b', (key) => key === found[0].key)).toEqual([found[1]]);
  });

  test('are not loaded from the root, dependencies or outside directories', async () => {
    const workspace = createTestWorkspace(files);
    const outside = writeFiles(createTempDirectory(), { 'AGENTS.md': 'private' });
    for (const path of ['top.ts', 'node_modules/x/index.js', join(outside, 'a.ts')])
      expect(await loadNestedInstructions(workspace, path, () => false)).toEqual([]);
    symlinkSync(join(outside, 'AGENTS.md'), join(workspace.folders[0], 'a/b/AGENTS.md'));
    const [, linked] = await loadNestedInstructions(workspace, 'a/b/c.ts', () => false);
    expect(linked.text).toContain('outside the workspace');
    expect(linked.text).not.toContain('private');
  });
});
