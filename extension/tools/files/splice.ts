import { countLines, countNewlines } from '../../base/lines';
import type { FileView } from '../../session/content';
import { BOM } from '../../workspace/text-file';

const MAX_LISTED_RANGES = 5;

/** Replaces the range from `start` to `end` of a file's normalized text with `text`. */
export interface Splice {
  start: number;
  end: number;
  text: string;
}

/** Narrows a splice to what really differs, so that the lines around keep their own endings. */
function narrowSplice(plain: string, { start, end, text }: Splice): Splice {
  let from = 0;
  let to = text.length;
  while (start < end && from < to && plain[start] === text[from]) [start, from] = [start + 1, from + 1];
  while (start < end && from < to && plain[end - 1] === text[to - 1]) [end, to] = [end - 1, to - 1];
  return { start, end, text: text.slice(from, to) };
}

/** Applies splices, given in order, to a file's raw text. New lines end as the line does in which they start. */
export function applySplices(raw: string, plain: string, splices: Splice[]): string {
  const lastNewline = raw.lastIndexOf('\n');
  const onlyEnding = raw.includes('\r') ? '\r' : '\n';
  let plainAt = 0;
  let rawAt = raw.startsWith(BOM) ? 1 : 0;
  const toRawIndex = (position: number): number => {
    for (; plainAt < position; plainAt++) rawAt += raw[rawAt] === '\r' && raw[rawAt + 1] === '\n' ? 2 : 1;
    return rawAt;
  };
  let newline = -1;
  const getLineEnding = (position: number): string => {
    if (lastNewline < 0) return onlyEnding;
    if (newline < position) newline = raw.indexOf('\n', Math.min(position, lastNewline));
    return raw[newline - 1] === '\r' ? '\r\n' : '\n';
  };

  let result = '';
  let copied = 0;
  for (const splice of splices) {
    const { start, end, text } = narrowSplice(plain, splice);
    const from = toRawIndex(start);
    result += raw.slice(copied, from) + (text.includes('\n') ? text.replaceAll('\n', getLineEnding(from)) : text);
    copied = toRawIndex(end);
  }
  return result + raw.slice(copied);
}

/** Returns the whole lines that `splices`, given in order, touch. Splices that share a line form one range. */
export function computeEditedLines(plain: string, splices: Splice[]): NonNullable<FileView['edits']> {
  const ranges: NonNullable<FileView['edits']> = [];
  let [lineNumber, position] = [1, 0];
  for (let index = 0; index < splices.length;) {
    const { start: firstStart } = splices[index] as Splice;
    const rangeStart = firstStart && plain.lastIndexOf('\n', firstStart - 1) + 1;
    let [newText, copiedEnd, rangeEnd] = ['', rangeStart, firstStart + 1];
    for (let splice = splices[index]; splice && splice.start < rangeEnd; splice = splices[++index]) {
      const addedText = plain.slice(copiedEnd, splice.start) + splice.text;
      const endsLine = plain[splice.end - 1] === '\n' && (addedText || newText || '\n').endsWith('\n');
      [newText, copiedEnd] = [newText + addedText, splice.end];
      if (endsLine) rangeEnd = splice.end;
      else if (splice.end >= rangeEnd) rangeEnd = plain.indexOf('\n', splice.end) + 1 || plain.length;
    }
    lineNumber += countNewlines(plain, position, rangeStart);
    const newLineCount = countLines(newText + plain.slice(copiedEnd, rangeEnd));
    ranges.push([lineNumber, countLines(plain.slice(rangeStart, rangeEnd)), newLineCount]);
    [lineNumber, position] = [lineNumber + newLineCount, rangeEnd];
  }
  return ranges;
}

/** Formats the edited ranges as line numbers of the new text, such as `lines 3-5, 9`. */
export function formatEditedLines(edits: NonNullable<FileView['edits']>): string {
  const ranges = edits
    .slice(0, MAX_LISTED_RANGES)
    .map(([first, , count]) => (count > 1 ? `${first}-${first + count - 1}` : `${first}`))
    .join(', ');
  const omittedCount = edits.length - MAX_LISTED_RANGES;
  return `${/^\d+$/.test(ranges) ? 'line' : 'lines'} ${ranges}${omittedCount > 0 ? ` and ${omittedCount} more` : ''}`;
}
