// The line diff that merges, line counts and the editor's change marks share.

/** Replaces the lines from `start` up to, but not including, `end` of the base with `lines`. */
export interface LineEdit {
  start: number;
  end: number;
  lines: string[];
}

/** Each line keeps its terminator. */
export function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** Returns the edits that turn `baseLines` into `targetLines`, or `undefined` after `timeoutMs`. */
export async function findLineEdits(
  baseLines: string[],
  targetLines: string[],
  timeoutMs: number,
): Promise<LineEdit[] | undefined> {
  // The diff algorithm is quadratic in the number of differing lines, which is its worst case for a new file.
  if (!baseLines.length !== !targetLines.length) return [{ start: 0, end: baseLines.length, lines: targetLines }];
  const { diffArrays } = await import('diff');
  const parts = diffArrays(baseLines, targetLines, { timeout: timeoutMs });
  if (!parts) return undefined;
  const edits: LineEdit[] = [];
  let lineIndex = 0;
  for (const { added, removed, value } of parts) {
    if (added || removed) {
      if (edits.at(-1)?.end !== lineIndex) edits.push({ start: lineIndex, end: lineIndex, lines: [] });
      const edit = edits.at(-1) as LineEdit;
      if (added) edit.lines = edit.lines.concat(value);
      else edit.end += value.length;
    }
    if (!added) lineIndex += value.length;
  }
  return edits;
}
