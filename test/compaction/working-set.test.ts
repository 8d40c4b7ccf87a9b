import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { KnownLines } from '../../extension/compaction/known-lines';
import { Conversation } from '../../extension/context/conversation';
import { countChars } from '../../extension/context/items';
import { startAgent } from '../support/agent';
import {
  countOccurrences,
  createCallReply,
  createRange,
  generateFileContent,
  generateFiles,
  getEventsByType,
  getLastRequestText,
  getRejections,
  runReadingTurn,
  scriptReplies,
} from '../support/scripted-replies';

const files = { ...generateFiles(8, 45_000), 'main.txt': generateFileContent('main', 54_000) };
const createRead = (path, start_line = 1, end_line = 800) =>
  createCallReply('read_file', { path, start_line, end_line });
const createEdit = (old_text, new_text) => createCallReply('edit_file', { path: 'main.txt', old_text, new_text });
const largeReads = createRange(0, 8).map((number) => createRead(`f${number}.txt`));
const smallReads = createRange(1, 11).map((line) => createRead('f0.txt', line, line));

/** Runs `steps` after large reads and before ten small ones, which become the tail, and then starts a second turn. */
async function foldAfter(steps, options = {}) {
  const session = await startAgent({ files, ...options });
  scriptReplies(session.fake, [
    ...largeReads,
    createRead('main.txt'),
    ...steps,
    ...largeReads.slice(0, 1),
    ...smallReads,
  ]);
  await session.agent.send({ text: 'First task' });
  await session.agent.send({ text: 'Second task' });
  expect(getRejections(session.fake)).toEqual([]);
  const [fold] = getEventsByType(session.agent, 'fold');
  return { ...session, fold, requestText: getLastRequestText(session.fake) };
}

describe('the working set', () => {
  it.each(['anthropic', 'responses'] as const)(
    'has the current lines near an edit once, outside the record, over %s',
    async (api) => {
      const { agent, fold, requestText } = await foldAfter(
        [createRead('main.txt', 390, 420), createEdit('main line 400 ', 'inserted line\nchanged line ')],
        { api },
      );
      expect(countOccurrences(requestText, 'main line 405 ')).toBe(1);
      expect(requestText).not.toContain('main line 400 ');
      expect(requestText).not.toContain('main line 790 ');
      expect(fold.record).not.toContain('main line 405 ');

      const { path, lines } = fold.workingSet.find(({ text }) => text.includes('changed line')).file;
      const currentText = readFileSync(path, 'utf8')
        .split('\n')
        .slice(lines[0] - 1, lines[1])
        .join('\n');
      expect(requestText).toContain(currentText);
      const retainedItems = agent.conversation.items.filter(({ isCompacted }) => !isCompacted);
      expect(agent.estimateTokens(countChars(retainedItems))).toBeGreaterThan(19_500);
      expect(new Conversation(agent.conversation.log).items).toEqual(agent.conversation.items);
    },
  );

  it('has the lines that a patch to several files added', async () => {
    const [previousLine, oldLine] = files['main.txt'].split('\n').slice(398);
    const input = `*** Begin Patch\n*** Add File: new.txt\n+new\n*** Update File: main.txt\n ${previousLine}\n-${oldLine}\n+inserted\n+changed\n*** End Patch`;
    const { fold } = await foldAfter([createCallReply('apply_patch', { input })], { api: 'responses' });
    const { text, file } = fold.workingSet.find(({ text }) => text.includes('\ninserted\nchanged\n'));
    expect(text).toContain(
      readFileSync(file.path, 'utf8')
        .split('\n')
        .slice(file.lines[0] - 1, file.lines[1])
        .join('\n'),
    );
    expect(fold.record).toContain('patched "new.txt, main.txt"');
  });

  it('omits a file that a command changed after the model saw it', async () => {
    const { requestText } = await foldAfter([
      createEdit('main line 400 ', 'changed line '),
      createCallReply('shell', { command: `node -e "fs.writeFileSync('main.txt', 'new')"` }),
      createRead('main.txt'),
    ]);
    expect(requestText).not.toContain('main line 405 ');
  });

  it('has a short failure, unless the command ran again', async () => {
    const createFailure = (name) =>
      createCallReply('shell', { command: `node -p "process.exitCode = 1, '${name}'.toUpperCase()"` });
    const { fold, requestText } = await foldAfter([
      createFailure('unresolved'),
      createFailure('repeated'),
      createFailure('repeated'),
    ]);
    expect(countOccurrences(requestText, 'UNRESOLVED')).toBe(1);
    expect(countOccurrences(requestText, 'REPEATED')).toBe(1);
    expect(fold.record).not.toContain('UNRESOLVED');
  });

  it('ranks a file that the model wrote above lines that it only read', async () => {
    const content = generateFileContent('new', 12_000);
    const { requestText } = await foldAfter([
      createCallReply('write_file', { path: 'new.txt', content }),
      ...[1, 2, 3, 4, 5].map((number) => createRead(`f${number}.txt`, 1, 120)),
    ]);
    expect(requestText).toContain(content);
  });

  it('does not let write_file replace a file of which it has only a part', async () => {
    const { agent, fake, directory } = await foldAfter([createEdit('main line 400 ', 'changed line ')]);
    scriptReplies(fake, [createCallReply('write_file', { path: 'main.txt', content: 'x' })]);
    await agent.send({ text: 'Replace it' });
    expect(readFileSync(join(directory, 'main.txt'), 'utf8')).toContain('changed line');
  });

  it('outlasts a summary that directly follows its fold', async () => {
    const { agent, fake } = await foldAfter([
      createCallReply('read_file', { path: 'f7.txt', end_line: 5 }, { text: 'Long prose. '.repeat(500) }),
    ]);
    const getWorkingSet = () => agent.conversation.items.filter(({ kind }) => kind === 'working-set');
    const workingSet = getWorkingSet();
    expect(workingSet).not.toEqual([]);
    expect(await agent.compact()).toMatchObject({ done: true });
    expect(getWorkingSet()).toEqual(workingSet);
    await agent.send({ text: 'Third task' });
    expect(getRejections(fake)).toEqual([]);
  });

  it('of an early trim is the latest read of a file that the tail edits', async () => {
    const { agent, fake } = await startAgent({ files });
    const edits = createRange(0, 17).flatMap((number) => [
      createRead(`f${number % 8}.txt`, number + 1),
      createEdit(`main line ${number + 100} `, 'changed '),
    ]);
    scriptReplies(fake, [createRead('main.txt', 1, 300), createRead('main.txt', 1, 400), ...edits]);
    await agent.send({ text: 'Task' });
    const [staleRead, latestRead] = getEventsByType(agent, 'tool_result');
    const trimmedIds = Object.keys(getEventsByType(agent, 'trim')[0].texts).map(Number);
    expect(trimmedIds).toContain(staleRead.id);
    expect(trimmedIds).not.toContain(latestRead.id);
  });

  it('is replaced by the next fold, and removed by a later summary', async () => {
    const { agent, fake } = await foldAfter([createEdit('main line 400 ', 'changed line ')]);
    await runReadingTurn(agent, fake, 'Third task', createRange(0, 8));
    await agent.send({ text: 'Fourth task' });
    const [firstFold] = getEventsByType(agent, 'fold');
    expect(agent.conversation.items.filter(({ event }) => event === firstFold).map(({ kind }) => kind)).toEqual([
      'record',
    ]);
    await runReadingTurn(agent, fake, 'Fifth task', [0, 1, 2]);
    await agent.compact();
    expect(agent.conversation.items.filter(({ kind }) => kind === 'working-set')).toEqual([]);
  });
});

it('KnownLines has the text and numbers of the file after any edits within the lines read', () => {
  const edit = fc.record({
    start: fc.nat(),
    length: fc.integer({ min: 1, max: 20 }),
    text: fc.string({ unit: fc.constantFrom('\n', 'x', ' '), maxLength: 5 }),
  });
  fc.assert(
    fc.property(fc.array(edit, { maxLength: 6 }), (edits) => {
      let text = createRange(1, 40)
        .map((number) => `line ${number}\n`)
        .join('');
      const knownLines = new KnownLines();
      const view = { path: 'a', hash: 'h' };
      const readText = `[Lines 5-30 of 39]\n${text.split('\n').slice(4, 30).join('\n')}\n`;
      knownLines.applyCall({}, { text: readText } as never, { ...view, lines: [5, 30, 39] }, 1);
      for (const { start, length, text: newText } of edits) {
        const oldText = text.slice(start % text.length).slice(0, length);
        if (text.indexOf(oldText) !== text.lastIndexOf(oldText)) continue;
        text = text.replace(oldText, newText);
        knownLines.applyCall({ old_text: oldText, new_text: newText }, {} as never, { ...view, editOf: 'h' }, 1);
      }
      const lines = text.split('\n');
      for (const line of knownLines.lines) expect(line.text).toBe(lines[line.number - 1]);
    }),
    { seed: 1, numRuns: 500 },
  );
});
