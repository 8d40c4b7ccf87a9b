import { basename } from 'node:path';
import type { StructuredPatchHunk } from 'diff';
import type { Diff, DiffLine } from '../../protocol/rows';
import { sliceText } from '../../base/text';
import { markChangedWords } from './changed-words';
import { toExactText } from './screen-text';

/** Limits of the inline diff. Larger diffs are truncated and can be opened in the diff editor. */
const MAX_LINES = 300;
const MAX_LINE_CHARS = 1000;
const DIFF_TIMEOUT_MS = 300;

function toDiffLines({ oldStart, newStart, lines }: StructuredPatchHunk): DiffLine[] {
  return lines.flatMap((line): DiffLine[] => {
    const text = line.slice(1).replace(/^\uFEFF|\r$/g, '');
    if (line.startsWith('-')) return [{ change: 'removed', line: oldStart++, text }];
    if (line.startsWith('+')) return [{ change: 'added', line: newStart++, text }];
    if (!line.startsWith(' ')) return [];
    oldStart++;
    return [{ change: 'same', line: newStart++, text }];
  });
}

export async function buildDiffView(
  before: string | null,
  after: string | null,
  reveal = false,
  path = '',
): Promise<Diff> {
  const { structuredPatch } = await import('diff');
  const patch = structuredPatch('', '', before ?? '', after ?? '', '', '', { context: 2, timeout: DIFF_TIMEOUT_MS });
  if (!patch) return { lines: [], added: 0, removed: 0, partial: true };

  const lines = patch.hunks.flatMap((hunk): DiffLine[] => [{ change: 'gap', text: '' }, ...toDiffLines(hunk)]).slice(1);
  const shown = lines.slice(0, MAX_LINES);
  // Masked as one text, because a private key is recognised by its first line.
  const texts = toExactText(shown.map(({ text }) => text).join('\n'), reveal).split('\n');
  const maskedLines = shown.map((line, index) => ({ ...line, text: sliceText(texts[index] ?? '', 0, MAX_LINE_CHARS) }));
  await markChangedWords(maskedLines);
  return {
    lines: maskedLines,
    language: basename(path).split('.').at(-1),
    added: lines.filter(({ change }) => change === 'added').length,
    removed: lines.filter(({ change }) => change === 'removed').length,
    partial: lines.length > MAX_LINES || texts.some((text) => text.length > MAX_LINE_CHARS),
  };
}
