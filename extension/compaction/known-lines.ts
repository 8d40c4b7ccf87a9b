// Reconstructs, from logged calls and results alone, the lines of a file that the model has seen and their current
// numbers. No file is read, so a working set cannot disclose text that the model was not shown.
import type { FileView } from '../session/content';
import type { SessionEvent } from '../session/events';
import { type LineReplacement, listReplacements } from '../tools/files/patch/parse';

/** A line this far from an edit is half as likely to be needed as the edited line. */
const EDIT_HALF_DISTANCE_LINES = 30;

export interface KnownLine {
  number: number;
  text: string;
  /** A relative estimate of the probability that a later step needs this line. */
  relevance: number;
  /** A later call replaced this line or returned it again, or the file changed by other means. */
  isSuperseded?: boolean;
}

const splitLines = (text: string): string[] => text.replace(/\n$/, '').split('\n');
const toText = (value: unknown): string => (typeof value === 'string' ? value.replaceAll('\r\n', '\n') : '');

/** Splits `lines`, which are in ascending order, into runs of consecutive numbers. */
export function groupIntoRanges<Line extends { number: number }>(lines: Line[]): Line[][] {
  const ranges: Line[][] = [];
  for (const [index, line] of lines.entries()) {
    if (lines[index - 1]?.number === line.number - 1) ranges.at(-1)?.push(line);
    else ranges.push([line]);
  }
  return ranges;
}

/** Returns the file's lines in a read's result, or an empty array if the result is not exactly those lines. */
function parseReadResult(
  { text, reduced }: SessionEvent<'tool_result'>,
  [first, last]: [number, number, number],
): string[] {
  const lineCount = last - first + 1;
  const lines = splitLines(text);
  const firstPageLineCount = reduced === 'spilled' && Number(/^\[Lines 1-(\d+) of \d+\. Continue /.exec(text)?.[1]);
  if (firstPageLineCount) return lines.slice(1, firstPageLineCount + 1);
  if (reduced || lines.length < lineCount) return [];
  if (lines[0]?.startsWith(`[Lines ${first}-${last} of `) && lines.length > lineCount)
    return lines.slice(1, lineCount + 1);
  return lines.length === lineCount ? lines : [];
}

export class KnownLines {
  /** In ascending order. */
  lines: KnownLine[] = [];
  hash = '';
  totalLineCount = 0;

  /** Applies a successful call. `weight` scales the relevance that it adds, and is lower for older calls. */
  applyCall(input: Record<string, unknown>, result: SessionEvent<'tool_result'>, view: FileView, weight: number): void {
    if ((view.editOf ?? view.hash) !== this.hash) this.clear();
    this.hash = view.hash;
    if (view.lines) {
      this.totalLineCount = view.lines[2];
      this.addLines(view.lines[0], parseReadResult(result, view.lines), weight);
    } else if (view.editOf) {
      this.applyEdit(input, view, weight);
    } else if (toText(input.content)) {
      const texts = splitLines(toText(input.content));
      this.totalLineCount = texts.length;
      // Written lines rank as an edit's new lines do.
      for (const line of this.replaceLines(1, texts.length, texts)) line.relevance += weight / EDIT_HALF_DISTANCE_LINES;
    }
  }

  clear(): void {
    for (const line of this.lines) line.isSuperseded = true;
    this.lines = [];
  }

  /** The relevance is spread over the lines, so a narrow read outranks a whole file. */
  private addLines(first: number, texts: string[], weight: number): void {
    const previous = new Map(this.lines.map((line) => [line.number, line.relevance]));
    for (const line of this.replaceLines(first, texts.length, texts))
      line.relevance = (previous.get(line.number) ?? 0) + weight / (texts.length + 2 * EDIT_HALF_DISTANCE_LINES);
  }

  /** Replaces `oldCount` lines from `first` with `newCount` lines, of which `texts` are known. Returns the added lines. */
  private replaceLines(first: number, oldCount: number, texts: string[], newCount = texts.length): KnownLine[] {
    const before = this.lines.filter(({ number }) => number < first);
    const after = this.lines.filter(({ number }) => number >= first + oldCount);
    const replaced = this.lines.slice(before.length, this.lines.length - after.length);
    const relevance = replaced[0]?.relevance ?? 0;
    const added = texts.map((text, index) => ({ number: first + index, text, relevance }));
    for (const line of replaced) line.isSuperseded = true;
    for (const line of after) line.number += newCount - oldCount;
    this.totalLineCount += newCount - oldCount;
    this.lines = [...before, ...added, ...after];
    return added;
  }

  private applyEdit(input: Record<string, unknown>, { edits }: FileView, weight: number): void {
    const ranges =
      (input.replace_all ? undefined : this.replaceText(toText(input.old_text), toText(input.new_text))) ??
      this.replaceRanges(edits, listReplacements(toText(input.input)));
    for (const line of this.lines) {
      const distance = ranges.reduce(
        (min, [first, , count]) => Math.min(min, Math.max(0, first - line.number, line.number - first - count + 1)),
        Infinity,
      );
      line.relevance += weight / (distance + EDIT_HALF_DISTANCE_LINES);
    }
  }

  /** Returns undefined if `oldText` is not within the known lines. */
  private replaceText(oldText: string, newText: string): FileView['edits'] {
    for (const range of oldText ? groupIntoRanges(this.lines) : []) {
      const text = range.map((line) => `${line.text}\n`).join('');
      const index = text.indexOf(oldText);
      if (index < 0) continue;
      const start = index ? text.lastIndexOf('\n', index - 1) + 1 : 0;
      const end =
        text.indexOf(
          '\n',
          index +
            oldText.length -
            (oldText.endsWith('\n') && /(^|\n)$/.test(text.slice(start, index) + newText) ? 1 : 0),
        ) + 1;
      // The edit joins the last known line to an unknown one.
      if (!end) return undefined;
      const replacement = text.slice(start, index) + newText + text.slice(index + oldText.length, end);
      const texts = replacement ? splitLines(replacement) : [];
      const first = (range[0] as KnownLine).number + text.slice(0, start).split('\n').length - 1;
      const oldCount = splitLines(text.slice(start, end)).length;
      this.replaceLines(first, oldCount, texts);
      return [[first, oldCount, texts.length]];
    }
    return undefined;
  }

  /** Applies an edit by its line ranges, if any. New lines are known only if a patch's `replacements` identify them. */
  private replaceRanges(edits: FileView['edits'], replacements: LineReplacement[]): NonNullable<FileView['edits']> {
    if (!edits) this.clear();
    for (const [first, oldCount, newCount] of edits ?? []) {
      const candidates = replacements.filter(
        ({ oldLines, newLines }) => oldLines.length === oldCount && newLines.length === newCount,
      );
      this.replaceLines(first, oldCount, this.findNewLines(first, candidates), newCount);
    }
    return edits ?? [];
  }

  /** Returns the new lines of the `candidates` that match the known lines at `first`, or none if those differ. */
  private findNewLines(first: number, candidates: LineReplacement[]): string[] {
    if (!candidates.length) return [];
    const texts = new Map(this.lines.map(({ number, text }) => [number, text]));
    const matches = candidates.filter(
      ({ previousLine, oldLines }) =>
        (previousLine === undefined ? oldLines.length > 0 : previousLine === texts.get(first - 1)) &&
        oldLines.every((line, index) => line === texts.get(first + index)),
    );
    return new Set(matches.map(({ newLines }) => newLines.join('\n'))).size === 1 ? (matches[0]?.newLines ?? []) : [];
  }
}
