// Splits the lines of a diff into segments of one syntax class, changed or not. No markup reaches the page.
import type { DiffLine } from '../../extension/protocol/rows';

interface Token {
  text: string;
  syntaxClass?: string;
}

export type Segment = Token & { isChanged: boolean };

/** Returns the tokens of each line of the highlighter's `html`. */
function parseTokens(html: string): Token[][] {
  const template = document.createElement('template');
  template.innerHTML = html;
  const lines: Token[][] = [[]];
  const walker = document.createTreeWalker(template.content, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const { textContent, parentElement } = walker.currentNode;
    for (const [index, text] of (textContent ?? '').split('\n').entries()) {
      if (index) lines.push([]);
      lines.at(-1)?.push({ text, syntaxClass: parentElement?.className });
    }
  }
  return lines;
}

/** Each side of a hunk is highlighted as one text, so that comments and strings can span lines. */
export function highlightLines(
  lines: DiffLine[],
  highlight: (code: string) => string | undefined,
): Map<DiffLine, Token[]> {
  const hunks: DiffLine[][] = [[]];
  for (const line of lines) {
    if (line.change === 'gap') hunks.push([]);
    else hunks.at(-1)?.push(line);
  }
  const tokensByLine = new Map<DiffLine, Token[]>();
  for (const hunk of hunks) {
    for (const otherSide of ['added', 'removed']) {
      const side = hunk.filter(({ change }) => change !== otherSide);
      const html = highlight(side.map(({ text }) => text).join('\n'));
      for (const [index, tokens] of (html ? parseTokens(html) : []).entries())
        if (side[index]) tokensByLine.set(side[index], tokens);
    }
  }
  return tokensByLine;
}

export function splitIntoSegments({ text, changedRanges = [] }: DiffLine, tokens: Token[] = [{ text }]): Segment[] {
  const boundaries = changedRanges.flat();
  const segments: Segment[] = [];
  let [offset, boundaryIndex] = [0, 0];
  for (const { text: tokenText, syntaxClass } of tokens) {
    const tokenEnd = offset + tokenText.length;
    while (offset < tokenEnd) {
      while ((boundaries[boundaryIndex] ?? Infinity) <= offset) boundaryIndex++;
      const end = Math.min(tokenEnd, boundaries[boundaryIndex] ?? Infinity);
      const [last, isChanged] = [segments.at(-1), boundaryIndex % 2 === 1];
      // A changed range is one segment, so that it has one outline.
      if (isChanged && last?.isChanged) last.text += text.slice(offset, end);
      else segments.push({ text: text.slice(offset, end), syntaxClass, isChanged });
      offset = end;
    }
  }
  return segments;
}
