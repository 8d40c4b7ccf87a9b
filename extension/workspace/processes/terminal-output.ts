import { stripVTControlCharacters } from 'node:util';

const extractLetters = (segment: string): string => segment.replace(/\P{L}+/gu, '');

/**
 * Data can contain carriage returns, so a segment is dropped only if it and the next have a percent sign and the same
 * letters.
 */
function collapseProgressUpdates(line: string): string {
  const segments = line.split('\r').filter(Boolean);
  const isOverwritten = (segment: string, next = ''): boolean =>
    segment.includes('%') && next.includes('%') && extractLetters(segment) === extractLetters(next);
  return segments.filter((segment, at) => !isOverwritten(segment, segments[at + 1])).join('\r');
}

/** Removes escape sequences and all but the last state of each progress bar. */
export function normalizeTerminalOutput(output: string): string {
  if (!output.includes('\r') && !output.includes('\x1b')) return output;
  return stripVTControlCharacters(output).split('\n').map(collapseProgressUpdates).join('\n');
}
