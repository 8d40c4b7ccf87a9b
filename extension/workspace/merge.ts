// A line-based three-way merge. Bytes are decoded as Latin-1, which preserves every ASCII-compatible encoding.
import { findLineEdits, type LineEdit, splitLines } from './line-diff';

/** A diff that takes longer is treated as a conflict. */
const DIFF_TIMEOUT_MS = 5000;

type Hunk = Omit<LineEdit, 'lines'> & { text: string };

function decodeLines(content: Buffer): string[] {
  return splitLines(content.toString('latin1'));
}

async function findHunks(baseLines: string[], content: Buffer): Promise<Hunk[] | undefined> {
  const edits = await findLineEdits(baseLines, decodeLines(content), DIFF_TIMEOUT_MS);
  return edits?.map(({ start, end, lines }) => ({ start, end, text: lines.join('') }));
}

/** Applies the differences between `base` and `target` to `current`. Returns `undefined` on a conflict. */
export async function mergeContent(base: Buffer, current: Buffer, target: Buffer): Promise<Buffer | undefined> {
  if (current.equals(base) || current.equals(target)) return target;
  if (base.equals(target)) return current;
  if ([base, current, target].some((content) => content.includes(0))) return undefined;
  const baseLines = decodeLines(base);
  const currentHunks = await findHunks(baseLines, current);
  const targetHunks = currentHunks && (await findHunks(baseLines, target));
  if (!targetHunks) return undefined;

  const pieces: string[] = [];
  let previous: Hunk | undefined;
  for (const hunk of [...currentHunks, ...targetHunks].sort((a, b) => a.start - b.start || a.end - b.end)) {
    const hasSameRange = previous?.start === hunk.start && previous.end === hunk.end;
    if (hasSameRange && previous?.text === hunk.text) continue;
    if (hasSameRange || hunk.start < (previous?.end ?? 0)) return undefined;
    pieces.push(baseLines.slice(previous?.end ?? 0, hunk.start).join(''), hunk.text);
    previous = hunk;
  }
  pieces.push(baseLines.slice(previous?.end ?? 0).join(''));
  const nonEmptyPieces = pieces.filter(Boolean);
  // One side removed the final newline and the other appended lines, which would join two lines.
  if (nonEmptyPieces.slice(0, -1).some((piece) => !piece.endsWith('\n'))) return undefined;
  return Buffer.from(nonEmptyPieces.join(''), 'latin1');
}
