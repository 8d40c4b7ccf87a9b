import { dirname } from 'node:path';
import { runRipgrep } from '../../workspace/ripgrep';
import type { ToolContext } from '../types';
import { readLineExcerpt } from './stored-search';

/** How much of a long line is shown on each side of a match, or of the start of a context line. */
const EXCERPT_CHARS = 200;
const MAX_CONTEXT_LINES = 50;

export interface PatternRow {
  line: number;
  isMatch: boolean;
  excerpt: string;
}

/**
 * Passes each case-insensitive match and context line of `source`, a file path or bytes, to `onRow` until that returns
 * false. Ripgrep's default engine runs in linear time, so no pattern can backtrack catastrophically.
 */
export async function searchPattern(
  source: string | Buffer,
  query: { pattern: string; contextLines: number; firstLine: number },
  { workspace, signal }: ToolContext,
  onRow: (row: PatternRow) => boolean,
): Promise<void> {
  const isFile = typeof source === 'string';
  const args = [
    // Only positions are printed, since a line may be megabytes long.
    ...['--ignore-case', '--text', '--crlf', '--encoding=none', '--column', '--byte-offset', '--max-columns=1'],
    `--context=${Math.max(0, Math.min(query.contextLines, MAX_CONTEXT_LINES))}`,
    ...[`--regexp=${query.pattern}`, '--', isFile ? source : '-'],
  ];
  const program = await workspace.getRipgrepPath();
  const input = isFile ? undefined : source;
  await runRipgrep({ program, args, cwd: dirname(process.execPath), input, signal }, (record) => {
    const [, line, column, matchLineStart, contextLineStart] = /^(\d+)(?::(\d+):(\d+):|-(\d+)-)/.exec(record) ?? [];
    if (!line || Number(line) < query.firstLine) return true;
    const byte = Number(matchLineStart ?? contextLineStart) + Number(column ?? 1) - 1;
    return onRow({
      line: Number(line),
      isMatch: Boolean(column),
      excerpt: readLineExcerpt(source, byte, EXCERPT_CHARS),
    });
  });
}
