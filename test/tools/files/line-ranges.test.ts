import fc from 'fast-check';
import { expect, it } from 'vitest';
import { applySplices, computeEditedLines } from '../../../extension/tools/files/splice';
import { startAgent } from '../../support/agent';
import { createCallReply, generateFileContent, getEventsByType, scriptReplies } from '../../support/scripted-replies';

it('a read with no range returns a file within the limits, and the first page and a handle of a larger one', async () => {
  const files = { 'a.txt': generateFileContent('a', 48_000), 'b.txt': generateFileContent('b', 90_000) };
  const { agent, fake } = await startAgent({ files });
  scriptReplies(fake, [
    createCallReply('read_file', { path: 'a.txt' }),
    createCallReply('read_file', { path: 'b.txt' }),
    createCallReply('read_tool_result', { handle: 'r2', start_line: 1400, end_line: 1400 }),
  ]);
  await agent.send({ text: 'Read' });
  const [wholeFile, firstPage, readBack] = getEventsByType(agent, 'tool_result').map(({ text }) => text);
  expect(wholeFile).toBe(files['a.txt']);
  expect(firstPage).toMatch(/^\[Lines 1-833 of 1500\. Continue from start_line 834.*handle r2\.\]\nb line 1 /);
  expect(readBack).toContain('b line 1400 ');
});

it('computeEditedLines covers every line that differs', () => {
  const createText = (minLength, maxLength) =>
    fc.string({ unit: fc.constantFrom('\n', 'a', 'b'), minLength, maxLength });
  const splitLines = (text) => text.match(/.*\n|.+/g) ?? [];
  fc.assert(
    fc.property(createText(0, 30), createText(1, 2), createText(0, 3), (text, oldText, newText) => {
      const splices = [...text.matchAll(new RegExp(oldText, 'g'))].map(({ index }) => ({
        start: index,
        end: index + oldText.length,
        text: newText,
      }));
      const expectedLines = splitLines(applySplices(text, text, splices));
      const lines = splitLines(text);
      for (const [first, oldCount, newCount] of computeEditedLines(text, splices))
        lines.splice(first - 1, oldCount, ...expectedLines.slice(first - 1, first - 1 + newCount));
      expect(lines).toEqual(expectedLines);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
