import { chmodSync, existsSync, linkSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { findSplices } from '../../../extension/tools/files/find-splices';
import { applySplices } from '../../../extension/tools/files/splice';
import { normalizeText } from '../../../extension/workspace/text-file';
import { createTempDirectory } from '../../support/isolate';
import { generateNumberedLines, createToolHarness, writeFiles } from '../harness';

const edit = (harness, old_text, new_text, more = {}) =>
  harness.text('edit_file', { path: 'a', old_text, new_text, ...more });
const write = (harness, content, path = 'a') => harness.text('write_file', { path, content });

describe('edit_file', () => {
  test.each([
    ['line feeds', 'a\nb\nc\n', 'a\nb\n$&\nC\n'],
    ['CRLF', 'a\r\nb\r\nc\r\n', 'a\r\nb\r\n$&\r\nC\r\n'],
    ['carriage returns', 'a\rb\rc\r', 'a\rb\r$&\rC\r'],
    ['mixed endings', 'a\nb\r\nc\nd\r\n', 'a\nb\r\n$&\nC\nd\r\n'],
    ['a byte-order mark', '\uFEFFb\nc\n', '\uFEFFb\n$&\nC\n'],
    ['spaces at the ends of lines', 'a \nb\t\nc \nd \n', 'a \nb\t\n$&\nC\nd \n'],
    ['no final newline', 'a\r\nb\r\nc', 'a\r\nb\r\n$&\r\nC'],
  ])('keeps %s', async (_, before, after) => {
    const harness = createToolHarness({ files: { a: before } });
    expect(await edit(harness, 'b\nc\n', 'b\n$&\nC\n')).toBe(`Edited lines ${before.startsWith('a') ? '2-4' : '1-3'}.`);
    expect(harness.read('a')).toBe(after);
    expect(harness.asked).toEqual([{ kind: 'edit', path: harness.path('a'), before, after }]);
  });

  test('a splice changes the plain text as asked and no byte around it', () => {
    const lines = fc
      .array(fc.constantFrom('a', 'b', '😀', '\n', '\r\n'), { maxLength: 8 })
      .map((parts) => parts.join(''));
    fc.assert(
      fc.property(fc.constantFrom('', '\uFEFF'), lines, lines, lines, lines, (bom, head, middle, tail, added) => {
        const raw = bom + head + middle + tail;
        const start = normalizeText(head).length;
        const result = applySplices(raw, normalizeText(raw), [
          { start, end: start + normalizeText(middle).length, text: normalizeText(added) },
        ]);
        expect(normalizeText(result)).toBe(normalizeText(head + added + tail));
        expect(result.startsWith(bom + head) && result.endsWith(tail)).toBe(true);
      }),
      { seed: 1, numRuns: 1000 },
    );
  });

  test('old_text that lacks only trailing white space changes only the matched range', () => {
    const spaces = fc.array(fc.constantFrom('', ' ', '\t '), { minLength: 5, maxLength: 5 });
    fc.assert(
      fc.property(spaces, fc.nat(3), (ends, at) => {
        const text = ends.map((end, index) => `start${index} end${index}${end}\n`).join('');
        const splices = findSplices(text, `end${at}\nstart${at + 1}`, `end${at}\nnew`, false);
        expect(applySplices(text, text, splices)).toBe(text.replace(`start${at + 1}`, 'new'));
      }),
      { seed: 1 },
    );
  });

  test('keeps the mode and hard links', async () => {
    const harness = createToolHarness({ files: { a: 'a longer text' } });
    chmodSync(harness.path('a'), 0o751);
    linkSync(harness.path('a'), harness.path('b'));
    await edit(harness, 'a longer', 'é');
    expect([statSync(harness.path('a')).mode & 0o777, harness.read('b')]).toEqual([0o751, 'é text']);
  });

  test('refuses a legacy encoding with the cause, though the file can be read', async () => {
    const bytes = Buffer.from('café x', 'latin1');
    const harness = createToolHarness({ files: { a: bytes } });
    expect(await harness.text('read_file', { path: 'a' })).toMatch(/not valid UTF-8[^]*caf\uFFFD x/);
    await expect(edit(harness, 'x', 'y')).rejects.toThrow('legacy encoding');
    await expect(write(harness, 'y')).rejects.toThrow('legacy encoding');
    expect(readFileSync(harness.path('a'))).toEqual(bytes);
  });

  test('reports the line of an ambiguous or approximate match', async () => {
    const harness = createToolHarness({ files: { a: 'x = 1\nif (y) {\n\tgo();\n}\nx = 1\n' } });
    await expect(edit(harness, 'x = 1', 'z')).rejects.toThrow('more than once (line 1, 5)');
    await expect(edit(harness, 'if (y) {\n  go();', 'z')).rejects.toThrow('starts at line 2:\nif (y) {\n\tgo();');
    await expect(edit(harness, 'elsewhere', 'z')).rejects.toThrow('Read the file again');
    expect(await edit(harness, 'x = 1', 'z', { replace_all: true })).toBe('Edited 2 places, lines 1, 5.');
    expect(harness.read('a')).toBe('z\nif (y) {\n\tgo();\n}\nz\n');
  });

  test('works on the unsaved document and leaves the disk alone', async () => {
    const harness = createToolHarness({ files: { a: 'saved' } });
    harness.unsaved.set(harness.path('a'), 'saved and typed');
    expect(await harness.text('read_file', { path: 'a' })).toBe('saved and typed');
    expect(await edit(harness, 'saved', 'edited')).toContain('unsaved');
    expect([harness.unsaved.get(harness.path('a')), harness.read('a')]).toEqual(['edited and typed', 'saved']);
  });

  test('Stop does not wait for the language server, and the edit is still reported', async () => {
    const harness = createToolHarness({ files: { a: 'one' } });
    harness.workspace.documents.watchErrors = async () => () => new Promise(() => harness.controller.abort());
    expect([await edit(harness, 'one', 'two'), harness.read('a')]).toEqual(['Edited line 1.', 'two']);
  });

  test('shows the real text when its quotes or dashes were miscopied', async () => {
    const harness = createToolHarness({ files: { a: 'one\nsay(“a – b”)\n' } });
    await expect(edit(harness, 'say("a - b")', 'x')).rejects.toThrow('line 2:\nsay(“a – b”)');
  });

  test('reports new errors', async () => {
    const harness = createToolHarness({ files: { a: 'x' } });
    harness.newErrors = ['1: y is not defined'];
    expect(await edit(harness, 'x', 'y')).toBe('Edited line 1.\nThe editor reports 1 new error:\n1: y is not defined');
  });

  test('discloses nothing of a secret file before approval', async () => {
    const harness = createToolHarness({ files: { '.env': 'PASSWORD=hunter2' } });
    harness.refuse();
    await expect(edit(harness, 'PASS WORD', 'x', { path: '.env' })).rejects.toThrow(/^The user refused.$/);
  });
});

describe('write_file', () => {
  test('rejects a path with a trailing separator', async () => {
    await expect(write(createToolHarness(), '', 'src/')).rejects.toThrow('names a folder');
  });

  test('creates folders, and may replace what it wrote', async () => {
    const harness = createToolHarness();
    expect([await write(harness, 'one', 'x/y/a'), await write(harness, 'two', 'x/y/a')]).toEqual([
      'Created.',
      'Replaced.',
    ]);
    expect(harness.read('x/y/a')).toBe('two');
  });

  test('replaces a file only while all of its text is in the context', async () => {
    const harness = createToolHarness({ files: { a: generateNumberedLines(2000) } });
    const refused = () => expect(write(harness, 'new')).rejects.toThrow('not all in your context');
    await refused();
    await harness.call('read_file', { path: 'a', start_line: 1001 });
    await harness.call('read_file', { path: 'a', start_line: 1, end_line: 999 });
    await refused();
    await harness.call('read_file', { path: 'a', start_line: 900, end_line: 1000 });
    await edit(harness, 'line 77\n', '');
    expect(await write(harness, 'short')).toBe('Replaced.');
    harness.evictContext();
    await edit(harness, 'short', 'brief');
    await refused();
  });

  test('counts a read-back of a complete read as a file view', async () => {
    const harness = createToolHarness({ files: { a: generateNumberedLines(900, 'a long line') } });
    const { handle } = await harness.call('read_file', { path: 'a' });
    await harness.call('read_tool_result', { handle });
    expect(await write(harness, 'new')).toBe('Replaced.');
  });

  test('does not replace a file that changed since it was read', async () => {
    const harness = createToolHarness({ files: { a: 'old' } });
    await harness.call('read_file', { path: 'a' });
    writeFileSync(harness.path('a'), 'the user');
    await expect(write(harness, 'new')).rejects.toThrow('changed since');
    expect(harness.read('a')).toBe('the user');
  });

  test('keeps the byte-order mark and line endings that the model never saw', async () => {
    const harness = createToolHarness({ files: { a: '\uFEFFone\r\ntwo\r\n' } });
    await harness.call('read_file', { path: 'a' });
    await write(harness, 'uno\ndos\ntres\n');
    expect(harness.read('a')).toBe('\uFEFFuno\r\ndos\r\ntres\r\n');
  });
});

describe('approval', () => {
  test('a refusal writes nothing', async () => {
    const harness = createToolHarness();
    harness.refuse();
    await expect(write(harness, 'x', 'new/a')).rejects.toThrow('refused');
    expect(existsSync(harness.path('new'))).toBe(false);
  });

  test('preserves user changes made while approval is pending', async () => {
    const harness = createToolHarness({ files: { a: 'x' } });
    harness.onPermissionRequest = ({ path }) => writeFileSync(path, 'x saved');
    await expect(edit(harness, 'x', 'y')).rejects.toThrow('changed while');
    await expect(write(harness, 'y', 'b')).rejects.toThrow('changed while');
    harness.onPermissionRequest = ({ path }) => harness.unsaved.set(path, 'x typed');
    await expect(edit(harness, 'x', 'y')).rejects.toThrow('changed while');
    expect([harness.read('a'), harness.read('b'), harness.unsaved.get(harness.path('a'))]).toEqual([
      'x saved',
      'x saved',
      'x typed',
    ]);
  });

  test("reports the path's risk, also for files that do not exist yet", async () => {
    const outside = writeFiles(createTempDirectory(), {});
    const harness = createToolHarness();
    symlinkSync(outside, harness.path('out'));
    symlinkSync(join(outside, 'target'), harness.path('dangling'));
    const paths = [
      'out/new/a',
      'dangling',
      '.git/hooks/pre-commit',
      '.vscode/tasks.json',
      '.mcp.json',
      '.env',
      '.gitignore',
    ];
    for (const path of paths) await write(harness, 'x', path);
    expect(harness.asked.map(({ concern }) => concern)).toEqual([
      'outside',
      'outside',
      'protected',
      'protected',
      'protected',
      'secret',
      undefined,
    ]);
    expect(harness.asked[1].path).toBe(join(outside, 'target'));
  });
});
