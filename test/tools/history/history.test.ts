import { rmSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { getOutputPath } from '../../../extension/spill/store';
import { generateNumberedLines, createToolHarness } from '../harness';

async function withSpill(options = {}) {
  const harness = createToolHarness({ files: { a: generateNumberedLines(3000) }, ...options });
  const { stored } = await harness.call('read_file', { path: 'a' });
  return { harness, stored, readBack: (input) => harness.text('read_tool_result', { handle: 'r1', ...input }) };
}
const say = (harness, text, more = {}) => `m${harness.log.append({ type: 'user', text, ...more }).id}`;

describe('read_tool_result', () => {
  test.each(['spill', 'truncate', 'off'])('reads a spill by lines, match and characters in %s mode', async (mode) => {
    const { harness, readBack } = await withSpill();
    harness.settings['toolOutput.mode'] = mode;
    harness.settings['toolOutput.threshold'] = 5000;
    expect(await readBack({})).toBe(`[Lines 1-1000; more follow.]\n${generateNumberedLines(1000)}`);
    expect(await readBack({ start_line: 3000 })).toBe('[Lines 3000-3000 of 3000]\nline 3000\n');
    expect(await readBack({ match: 'LINE 2999' })).toBe('2999:line 2999');
    expect(await readBack({ start_char: 8, end_char: 13 })).toBe('[Characters 8-13; more follow.]\nline 2');
    expect(harness.log.branch.at(-1).stays).toBe('turn');
  });

  test('says that it cannot see what truncation dropped', async () => {
    const harness = createToolHarness({ files: { long: generateNumberedLines(3000) } });
    harness.settings['toolOutput.mode'] = 'truncate';
    await harness.text('read_file', { path: 'long' });
    expect(await harness.text('read_tool_result', { handle: 'r1', match: 'line 1500' })).toContain('never stored');
  });

  test('pages through many matches and refuses a range past the end', async () => {
    const { readBack } = await withSpill();
    expect(await readBack({ match: 'line' })).toMatch(/^\[More matches follow, from start_line 101\.\]\n1:line 1\n/);
    expect(await readBack({ match: 'line', start_line: 101, end_line: 102 })).toBe('101:line 101\n102:line 102');
    await expect(readBack({ start_line: 3001 })).rejects.toThrow('3,000 lines');
  });

  test('returns less in a small window', async () => {
    const { readBack } = await withSpill({ limit: 16_000 });
    expect(await readBack({ start_char: 1 })).toMatch(/^\[Characters 1-8000;/);
  });

  test('resolves small results, arguments and messages from the log', async () => {
    const harness = createToolHarness();
    const message = say(harness, 'Look', { attachments: [{ type: 'text', label: 'a.ts', text: 'attached' }] });
    await harness.call('write_file', { path: 'a', content: 'one\ntwo\n' });
    const texts = [];
    for (const handle of ['r1', 'c1', message]) texts.push(await harness.text('read_tool_result', { handle }));
    expect(texts).toEqual(['Created.', 'path: a\ncontent:\none\ntwo\n', 'Look\n[Attached: a.ts]\nattached']);
  });

  test('says when the file has changed since', async () => {
    const { harness, readBack } = await withSpill();
    writeFileSync(harness.path('a'), 'new');
    expect(await readBack({ end_line: 1 })).toMatch(/^\[The file has changed[^]*line 1\n$/);
  });

  test('a handle that is unknown or pruned says to run the tool again', async () => {
    const { harness, stored, readBack } = await withSpill();
    rmSync(getOutputPath(harness.log.id, stored));
    for (const handle of ['r1', 'r99', '../../a'])
      await expect(readBack({ handle })).rejects.toThrow(/run the tool again/i);
  });
});

describe('search_history', () => {
  const search = (harness, query) => harness.text('search_history', { query });

  test('finds every kind of thing once it has left the context, and not its own searches', async () => {
    const harness = createToolHarness({ files: { a: 'first\nzebra result' } });
    const message = say(harness, 'zebra message');
    const reply = harness.log.append({
      type: 'reply',
      model: 'a/b',
      blocks: [{ type: 'text', text: 'Zebra prose' }],
      stop: 'end',
    });
    await harness.call('read_file', { path: 'a' });
    await harness.call('write_file', { path: 'b', content: 'zebra argument' });
    expect(await search(harness, 'zebra')).toMatch(/^Nothing/);
    harness.evictContext();
    expect((await search(harness, 'zebra')).split('\n')).toEqual([
      ...['c2 (write_file arguments)', '  2:content: zebra argument', 'r1 (read_file result)', '  2:zebra result'],
      ...[`m${reply.id} (your reply)`, '  1:Zebra prose', `${message} (user message)`, '  1:zebra message'],
    ]);
  });

  test('finds the middle of a spill whose preview is still in the context', async () => {
    const { harness } = await withSpill();
    expect(await search(harness, 'line 1500')).toMatch(/^r1 \(read_file result\)\n {2}1500:line 1500\n/);
  });

  test('ranks a phrase over scattered words, and those over a common word', async () => {
    const harness = createToolHarness();
    const phrase = say(harness, 'the retry_budget() was spent');
    const scattered = say(harness, 'a budget\nand then a retry');
    for (let count = 0; count < 20; count++) say(harness, 'retry');
    harness.evictContext();
    const text = await search(harness, 'retry budget');
    expect(text.match(/^m\d+/gm).slice(0, 2)).toEqual([phrase, scattered]);
    expect(text).toContain('[14 more');
  });

  test('takes the query as text, in stored files too', async () => {
    const harness = createToolHarness({
      files: { a: `${generateNumberedLines(2000)}é call(a[0]) --x $& Ünï\n${generateNumberedLines(2000)}` },
    });
    await harness.call('read_file', { path: 'a' });
    for (const query of ['call(a[0])', '--x $&', 'ünï'])
      expect(await search(harness, query)).toContain('2001:é call(a[0]) --x $& Ünï');
    expect(await search(harness, '.* \\')).toMatch(/^Nothing/);
  });

  test('keeps to the current branch', async () => {
    const harness = createToolHarness();
    say(harness, 'kept');
    const fork = harness.log.branch.at(-1).id;
    say(harness, 'abandoned');
    harness.log.append({ type: 'branch' }, fork);
    harness.evictContext();
    expect(await search(harness, 'kept abandoned')).toBe('m1 (user message)\n  1:kept');
  });
});
