import { readByteRange } from '../../base/file-system';
import { getToolResultsDirectory } from '../../session/store';
import { getLineExcerpt } from '../../spill/read-back';
import { getOutputPath } from '../../spill/store';
import { runRipgrep } from '../../workspace/ripgrep';
import type { ToolContext } from '../types';

/** Windows allows a command line 32,000 characters. */
const FILES_PER_RUN = 2000;
const MAX_BYTES_PER_CHAR = 3;

export interface StoredHit {
  line: number;
  byte: number;
}

/** Returns the first `maxHits` matches in each of the stored files `names`, by file name. */
export async function searchStored(
  names: string[],
  pattern: string,
  maxHits: number,
  { workspace, log, signal }: ToolContext,
): Promise<Map<string, StoredHit[]>> {
  const hits = new Map<string, StoredHit[]>();
  // Only positions are printed, since a matching line may be megabytes long.
  const options = [
    '--ignore-case',
    '--text',
    '--encoding=none',
    '--with-filename',
    '--no-heading',
    '--column',
    '--byte-offset',
  ];
  for (let from = 0; from < names.length; from += FILES_PER_RUN) {
    const files = names.slice(from, from + FILES_PER_RUN);
    const args = [...options, '--max-columns=1', `--max-count=${maxHits}`, `--regexp=${pattern}`, '--', ...files];
    await runRipgrep(
      { program: await workspace.getRipgrepPath(), args, cwd: getToolResultsDirectory(log.outputId), signal },
      (record) => {
        const [name = '', line, column, lineStart] = record.split(':');
        hits.set(name, [
          ...(hits.get(name) ?? []),
          { line: Number(line), byte: Number(lineStart) + Number(column) - 1 },
        ]);
      },
    );
  }
  return hits;
}

export function readStoredExcerpt(sessionId: string, name: string, { byte }: StoredHit, contextChars: number): string {
  return readLineExcerpt(getOutputPath(sessionId, name), byte, contextChars);
}

/** Returns the line around offset `byte` of `source`, which is a file path or bytes. */
export function readLineExcerpt(source: string | Buffer, byte: number, contextChars: number): string {
  // More is read than is shown, so that a character split at either edge falls outside the excerpt.
  const margin = (contextChars + 2) * MAX_BYTES_PER_CHAR;
  const start = Math.max(0, byte - margin);
  const bytes =
    typeof source === 'string'
      ? readByteRange(source, start, byte - start + margin)
      : source.subarray(start, byte + margin);
  return getLineExcerpt(bytes.toString(), bytes.toString('utf8', 0, byte - start).length, 0, contextChars).excerpt;
}
