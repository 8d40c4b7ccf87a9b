import type { DiffLine } from '../../protocol/rows';

const DIFF_TIMEOUT_MS = 20;
/** If less of the text is unchanged, the lines were rewritten, and marks would only add noise. */
const MIN_UNCHANGED_FRACTION = 0.3;

async function markBlock(removedLines: DiffLine[], addedLines: DiffLine[]): Promise<void> {
  const { diffArrays } = await import('diff');
  const tokenize = (lines: DiffLine[]): string[] =>
    lines.flatMap(({ text }) => [...(text.match(/[\p{L}\p{M}\p{N}_]+|\s+|./gu) ?? []), '\n']);
  const parts = diffArrays(tokenize(removedLines), tokenize(addedLines), { timeout: DIFF_TIMEOUT_MS }) ?? [];
  const countChars = (tokens: string[]): number => tokens.join('').replace(/\s/g, '').length;
  const unchangedChars = countChars(parts.flatMap(({ added, removed, value }) => (added || removed ? [] : value)));
  const shorterChars = Math.min(countChars(tokenize(removedLines)), countChars(tokenize(addedLines)));
  if (unchangedChars < shorterChars * MIN_UNCHANGED_FRACTION) return;

  for (const [lines, side, otherSide] of [
    [removedLines, 'removed', 'added'],
    [addedLines, 'added', 'removed'],
  ] as const) {
    let [lineIndex, offset] = [0, 0];
    for (const part of parts.filter((each) => !each[otherSide])) {
      for (const token of part.value) {
        if (token === '\n') {
          [lineIndex, offset] = [lineIndex + 1, 0];
          continue;
        }
        const ranges = part[side] ? ((lines[lineIndex] as DiffLine).changedRanges ??= []) : [];
        const last = ranges.at(-1);
        if (last?.[1] === offset) last[1] += token.length;
        else ranges.push([offset, offset + token.length]);
        offset += token.length;
      }
    }
  }
}

/** Sets `changedRanges` on each run of removed lines and the added lines that replace it. */
export async function markChangedWords(lines: DiffLine[]): Promise<void> {
  const signs = lines.map(({ change }) => change[0]).join('');
  for (const { index, 1: removed = '', 0: block } of signs.matchAll(/(r+)a+/g)) {
    const boundary = index + removed.length;
    await markBlock(lines.slice(index, boundary), lines.slice(boundary, index + block.length));
  }
}
