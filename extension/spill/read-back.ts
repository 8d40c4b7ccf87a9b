// Each reader consumes chunks and retains only its result, so memory does not grow with the size of a file or line.
import { sliceText } from '../base/text';
import { countLines, countNewlines, escapeRegExp } from '../base/lines';
import { READ_BACK_LINES } from './sizes';

export type TextChunks = AsyncIterable<string> | Iterable<string>;

/** How much of a long line is shown on each side of a match. */
const MATCH_CONTEXT_CHARS = 200;

export interface LineRange {
  text: string;
  /** The last line in `text`; when the range starts past the end, the last line that there is. */
  last: number;
  /** Whether anything follows `text`. */
  more: boolean;
  /** Set if the first line exceeds `maxChars`: the 1-based position of the first omitted character. */
  truncatedAt?: number;
}

export async function readLines(chunks: TextChunks, first: number, last: number, maxChars: number): Promise<LineRange> {
  const maxLines = Math.min(last - first + 1, READ_BACK_LINES);
  let skippedLines = 0;
  let skippedChars = 0;
  let openLine = false;
  let buffer = '';
  for await (const chunk of chunks) {
    let index = 0;
    while (skippedLines < first - 1 && index < chunk.length) {
      const newline = chunk.indexOf('\n', index);
      openLine = newline < 0;
      if (!openLine) skippedLines++;
      index = openLine ? chunk.length : newline + 1;
    }
    skippedChars += index;
    buffer += chunk.slice(index, index + maxChars + 1);
    if (buffer.length > maxChars) break;
  }
  if (!buffer) return { text: '', last: skippedLines + (openLine ? 1 : 0), more: false };

  let end = 0;
  for (let count = 0; count < maxLines && end < buffer.length; count++) {
    const lineEnd = buffer.indexOf('\n', end) + 1 || buffer.length;
    if (lineEnd > maxChars) break;
    end = lineEnd;
  }
  const text = sliceText(buffer, 0, end || maxChars);
  const range = { text, last: first + countLines(text) - 1, more: text.length < buffer.length };
  return end ? range : { ...range, truncatedAt: skippedChars + text.length + 1 };
}

export interface CharRange {
  text: string;
  /** The position of the last character in `text`; when the range starts past the end, the length of it all. */
  last: number;
  more: boolean;
}

/** Positions count from 1 and include both ends. A character that the range would split is kept whole. */
export async function readChars(chunks: TextChunks, first: number, last: number): Promise<CharRange> {
  // One extra code unit on each side reveals a split surrogate pair and whether more text follows.
  const from = Math.max(0, first - 2);
  let consumedChars = 0;
  let buffer = '';
  for await (const chunk of chunks) {
    buffer += chunk.slice(Math.max(0, from - consumedChars), last + 1 - consumedChars);
    consumedChars += chunk.length;
    if (consumedChars > last) break;
  }
  if (consumedChars < first) return { text: '', last: consumedChars, more: false };
  const start = sliceText(buffer, 0, first - 1 - from).length;
  const text = sliceText(buffer, start, last - from);
  return { text, last: from + start + text.length, more: start + text.length < buffer.length };
}

/** The line around a match, or as much of it as lies within `contextChars` of it. */
export function getLineExcerpt(
  text: string,
  index: number,
  length: number,
  contextChars: number,
): { excerpt: string; end: number; cut: boolean } {
  const from = Math.max(0, index - contextChars);
  const to = Math.min(text.length, index + length + contextChars);
  const start = from + text.slice(from, index).lastIndexOf('\n') + 1;
  const newline = text.slice(index + length, to).indexOf('\n');
  const end = newline < 0 ? to : index + length + newline;
  const before = start > 0 && text[start - 1] !== '\n' ? '…' : '';
  const after = end < text.length && text[end] !== '\n' ? '…' : '';
  return { excerpt: before + sliceText(text, start, end) + after, end, cut: Boolean(before || after) };
}

export interface Match {
  line: number;
  /** The match's position from 1, given when the excerpt is not the whole line. */
  char?: number;
  excerpt: string;
}

/** Yields case-insensitive matches of `literal`. Matches within one excerpt count once. */
export async function* findMatches(chunks: TextChunks, literal: string): AsyncGenerator<Match> {
  const pattern = new RegExp(escapeRegExp(literal), 'gi');
  const margin = literal.length + MATCH_CONTEXT_CHARS + 1;
  let window = '';
  let dropped = 0;
  let searched = 0;
  let counted = 0;
  let line = 1;

  function* searchChunk(until: number): Generator<Match> {
    for (;;) {
      pattern.lastIndex = searched;
      const index = pattern.exec(window)?.index;
      if (index === undefined || index >= until) break;
      line += countNewlines(window, counted, index);
      counted = index;
      const { excerpt, end, cut } = getLineExcerpt(window, index, literal.length, MATCH_CONTEXT_CHARS);
      // A match that the excerpt's end would cut in two is found again.
      searched = cut ? Math.max(index + 1, end - literal.length + 1) : end;
      yield { line, excerpt, ...(cut && { char: dropped + index + 1 }) };
    }
    searched = Math.max(searched, until);
    line += countNewlines(window, counted, until);
    const drop = Math.max(0, until - margin);
    window = window.slice(drop);
    dropped += drop;
    searched -= drop;
    counted = until - drop;
  }

  for await (const chunk of chunks) {
    window += chunk;
    if (window.length > 2 * margin) yield* searchChunk(window.length - margin);
  }
  yield* searchChunk(window.length);
}
