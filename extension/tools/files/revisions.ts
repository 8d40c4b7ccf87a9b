// Applies the user's revision of a proposed edit. It covers all of a reply's edits to the file, so the first of them
// writes it, and the later ones are planned on the text that the model expects and write nothing.
import { sliceText } from '../../base/text';
import { createPathShortener } from '../../workspace/paths';
import { normalizeText } from '../../workspace/text-file';
import type { EditRevision, PlannedChange, ToolContext } from '../types';

const MAX_PATCH_CHARS = 6000;
const DIFF_TIMEOUT_MS = 1000;

export function findRevision({ editRevisions, callId }: ToolContext, path: string): EditRevision | undefined {
  const revision = editRevisions?.get(path);
  return revision?.callIds.includes(callId) ? revision : undefined;
}

async function describeRevision(name: string, { proposedText, revisedText }: EditRevision): Promise<string> {
  const { structuredPatch } = await import('diff');
  const [proposed, revised] = [normalizeText(proposedText), normalizeText(revisedText)];
  const patch = structuredPatch('', '', proposed, revised, '', '', { context: 1, timeout: DIFF_TIMEOUT_MS });
  const text = patch?.hunks.flatMap(({ newStart, lines }) => [`@@ line ${newStart}`, ...lines]).join('\n');
  const heading = `\nThe user changed your proposal for ${name} before allowing it, and the file has their version.`;
  if (!text) return `${heading} Read it again.`;
  const truncation = text.length > MAX_PATCH_CHARS ? '\n[Truncated. Read the file for the rest.]' : '';
  return `${heading} From yours to theirs:\n${sliceText(text, 0, MAX_PATCH_CHARS)}${truncation}`;
}

/** Call once `changes` are saved. Returns the notes for the model. */
export async function completeRevisions(context: ToolContext, changes: PlannedChange[]): Promise<string> {
  let notes = '';
  for (const { location, current, after: raw } of changes) {
    const revision = findRevision(context, location.path);
    if (!revision) continue;
    const name = createPathShortener(context.workspace)(location.path);
    notes += revision.written
      ? `\nThe user's version of ${name}, reported above, supersedes this edit.`
      : await describeRevision(name, revision);
    revision.written = { expected: raw === null ? undefined : { unsaved: false, ...current, raw, content: raw } };
  }
  return notes;
}
