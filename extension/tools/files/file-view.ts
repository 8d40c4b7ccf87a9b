import type { FileView } from '../../session/content';
import type { SessionLog } from '../../session/log';

function coversAllLines(ranges: NonNullable<FileView['lines']>[]): boolean {
  let reached = 0;
  for (const [first, last, total] of ranges.toSorted((a, b) => a[0] - b[0])) {
    if (first > reached + 1) return false;
    reached = Math.max(reached, last);
    if (reached >= total) return true;
  }
  return false;
}

/** Whether the text with `hash` is fully in the context: read in full, written, or edited from a text that is. */
export function isFileFullyInContext(views: FileView[], hash: string): boolean {
  const candidates = new Set([hash]);
  // A set's iterator also visits what is added on the way, so this follows a chain of edits back.
  for (const candidate of candidates) {
    const matchingViews = views.filter((view) => view.hash === candidate);
    if (matchingViews.some(({ lines, editOf }) => !lines && !editOf)) return true;
    if (coversAllLines(matchingViews.flatMap(({ lines }) => (lines ? [lines] : [])))) return true;
    for (const { editOf } of matchingViews) if (editOf) candidates.add(editOf);
  }
  return false;
}

/** Removes from `views` the reads requested by the latest reply, whose results the model has not received yet. */
export function excludeUnsentReads(views: FileView[], { branch }: SessionLog): FileView[] {
  const replyIndex = branch.findLastIndex(({ type }) => type === 'reply');
  const unsentReads = branch
    .slice(replyIndex + 1)
    .flatMap((event) => (event.type === 'tool_result' && event.file?.lines ? [event.file] : []));
  return views.filter((view) => !unsentReads.includes(view));
}
