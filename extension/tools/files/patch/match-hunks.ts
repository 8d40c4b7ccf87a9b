// Locates a patch's hunks in a file and converts them to splices.
import { UserError } from '../../../base/errors';
import type { Redactor } from '../../../base/redaction';
import { restoreKeys } from '../../key-placeholder';
import { describeNearestText } from '../nearest-text';
import type { Splice } from '../splice';
import type { Hunk } from './parse';

/** In order of strictness. Indentation must match, since the added lines would otherwise be indented wrongly. */
const LINE_NORMALIZERS: ((line: string) => string)[] = [
  (line) => line,
  (line) =>
    line
      .trimEnd()
      .replace(/\p{Pd}/gu, '-')
      .replace(/[‘’]/g, "'")
      .replace(/[“”]/g, '"')
      .replace(/\p{Zs}/gu, ' '),
];

interface LocatedHunk {
  hunkNumber: number;
  lines: string[];
  /** Line indexes. `end` is exclusive. */
  start: number;
  end: number;
  /** The start of the next equally good match, if no anchor selected this one. */
  alternative?: number;
}

/** Returns a function that finds the first two matches of `oldLines` from line index `from`, at the strictest level that has any. */
function createLineMatcher(fileLines: string[]): (oldLines: string[], from: number) => number[] {
  const normalizedFiles: string[][] = [];
  return (oldLines, from) => {
    const matches: number[] = [];
    for (const [level, normalize] of LINE_NORMALIZERS.entries()) {
      const lines = (normalizedFiles[level] ??= fileLines.map(normalize));
      const pattern = oldLines.map(normalize);
      for (let index = Math.max(0, from); index + pattern.length <= lines.length && matches.length < 2; index++)
        if (pattern.every((line, offset) => lines[index + offset] === line)) matches.push(index);
      if (matches.length) break;
    }
    return matches;
  };
}

/** Returns the line index of the last anchor, or undefined if there is none or one is missing. */
function findAnchor(fileLines: string[], anchors: string[], from: number): number | undefined {
  let anchorIndex: number | undefined;
  for (const anchor of anchors) {
    const start = anchorIndex === undefined ? from : anchorIndex + 1;
    anchorIndex = fileLines.findIndex((line, index) => index >= start && line.trim() === anchor);
    if (anchorIndex < 0) anchorIndex = fileLines.findIndex((line, index) => index >= start && line.includes(anchor));
    if (anchorIndex < 0) return undefined;
  }
  return anchorIndex;
}

function locateHunks(
  text: string,
  fileLines: string[],
  hunks: Hunk[],
  path: string,
  redactor: Redactor,
): LocatedHunk[] {
  const createError = (hunkNumber: number, reason: string): UserError =>
    new UserError('no_match', `Nothing was changed: hunk ${hunkNumber} of ${path} ${reason}`);
  const createAmbiguityError = (hunkNumber: number, ...indexes: number[]): UserError =>
    createError(
      hunkNumber,
      `matches at lines ${indexes.map((index) => index + 1).join(' and ')}. Add context lines, or an "@@" line with the enclosing definition.`,
    );
  const findMatches = createLineMatcher(fileLines);
  const located: LocatedHunk[] = [];
  for (const [index, hunk] of hunks.entries()) {
    const hunkNumber = index + 1;
    const lines = hunk.lines.map((line) => line[0] + restoreKeys(text, line.slice(1), redactor));
    if (!lines.length) continue;
    const oldLines = lines.filter((line) => !line.startsWith('+')).map((line) => line.slice(1));
    const cursor = located.at(-1)?.end ?? 0;
    const anchorIndex = findAnchor(fileLines, hunk.anchors, cursor);
    if (!oldLines.length) {
      if (hunk.anchors.length && anchorIndex === undefined)
        throw createError(hunkNumber, 'has no context lines, and its "@@" line was not found.');
      const start = anchorIndex === undefined || hunk.isAtEnd ? fileLines.length : anchorIndex + 1;
      located.push({ hunkNumber, lines, start, end: start });
      continue;
    }
    let matches = hunk.isAtEnd ? findMatches(oldLines, fileLines.length - oldLines.length) : [];
    if (!matches.length) matches = findMatches(oldLines, anchorIndex ?? cursor);
    // A hunk that is out of order applies only if it is unique in the file.
    const [start, other] = matches.length ? matches : findMatches(oldLines, 0);
    if (start === undefined)
      throw createError(
        hunkNumber,
        `does not match the file. ${describeNearestText(text, oldLines.join('\n'), redactor)}`,
      );
    if (!matches.length && other !== undefined) throw createAmbiguityError(hunkNumber, start, other);
    const alternative = anchorIndex === undefined ? other : undefined;
    located.push({ hunkNumber, lines, start, end: start + oldLines.length, alternative });
  }

  located.sort((a, b) => a.start - b.start || a.end - b.end);
  for (const [index, { hunkNumber, start, end, alternative }] of located.entries()) {
    const next = located[index + 1];
    if (next && next.start < end) throw createError(next.hunkNumber, `overlaps hunk ${hunkNumber}. Merge them.`);
    // Hunks are in file order, so only a second match before the next hunk is ambiguous.
    if (alternative !== undefined && alternative + end - start <= (next?.start ?? Infinity))
      throw createAmbiguityError(hunkNumber, start, alternative);
  }
  return located;
}

/** Returns the splices, in order, that apply `hunks` to the normalized `text`. Context lines keep the file's bytes. */
export function findHunkSplices(text: string, hunks: Hunk[], path: string, redactor: Redactor): Splice[] {
  const fileLines = text ? text.replace(/\n$/, '').split('\n') : [];
  const splices: Splice[] = [];
  let [lineIndex, offset] = [0, 0];
  const skipLine = (): number => (offset += (fileLines[lineIndex++] as string).length + 1);
  for (const { start, lines } of locateHunks(text, fileLines, hunks, path, redactor)) {
    while (lineIndex < start) skipLine();
    for (const line of lines) {
      if (line.startsWith(' ')) {
        skipLine();
        continue;
      }
      if (splices.at(-1)?.end !== offset) splices.push({ start: offset, end: offset, text: '' });
      const splice = splices.at(-1) as Splice;
      if (line.startsWith('-')) splice.end = skipLine();
      else splice.text += `${line.slice(1)}\n`;
    }
  }
  const last = splices.at(-1);
  if (!last || last.end <= text.length) return splices;
  // The file has no final newline and keeps none, so the last splice is shifted left by that one character.
  const start = Math.max(0, last.start - 1);
  const isReplacement = last.text && last.start < last.end;
  return splices.with(-1, {
    start: isReplacement ? last.start : start,
    end: text.length,
    text: (isReplacement ? last.text : `\n${last.text}`).slice(0, -1),
  });
}
