// Tracks the hunks that a session changed in a file through later edits, so that each can be kept or undone.
import { UserError } from '../base/errors';
import type { ReadonlySessionLog } from '../session/readonly-log';
import { type Change, type FileChangeSet, getUndoneChangeIds } from './changes';
import { decodeText } from './encodings';
import { isSymlinkMode } from './file-state';
import { findLineEdits, type LineEdit, splitLines } from './line-diff';
import { readDisplayableSnapshot } from './snapshots';
import { stripBom } from './text-file';
import type { Workspace } from './types';

const DIFF_TIMEOUT_MS = 500;

/** The lines from `start` up to `end` are the session's. `lines` holds the lines that they replaced. */
export interface Hunk extends LineEdit {
  /** Unique in the session, and stable until the session changes these lines again. */
  id: string;
  /** The `file_change` event that last changed these lines. */
  changeId: number;
}

/** A version of a file and its hunks, in ascending order. */
export interface TrackedText {
  lines: string[];
  hunks: Hunk[];
}

/** Ignores line endings, which the editor normalises. On a timeout, the whole text counts as one edit. */
async function compareLines(baseLines: string[], targetLines: string[]): Promise<LineEdit[]> {
  const normalizeLines = (lines: string[]): string[] => lines.map((line) => line.replace(/\r\n$/, '\n'));
  const edits = await findLineEdits(normalizeLines(baseLines), normalizeLines(targetLines), DIFF_TIMEOUT_MS);
  return edits ?? [{ start: 0, end: baseLines.length, lines: targetLines }];
}

/** Returns the text without `hunks`. */
export function revertHunks({ lines, hunks }: TrackedText): string {
  const pieces = hunks.flatMap((hunk, index) => [lines.slice(hunks[index - 1]?.end ?? 0, hunk.start), hunk.lines]);
  const result = [...pieces, lines.slice(hunks.at(-1)?.end ?? 0)].flat();
  // A restored last line has no terminator, and lines may have been appended since.
  const terminator = result[0]?.endsWith('\r\n') ? '\r\n' : '\n';
  return result
    .map((line, index) => (line.endsWith('\n') || index === result.length - 1 ? line : line + terminator))
    .join('');
}

/** Moves the hunks to their positions in `text`. A hunk whose lines differ there is dropped: they are now the user's. */
export async function rebaseHunks(tracked: TrackedText, text: string): Promise<TrackedText> {
  const lines = splitLines(stripBom(text));
  const edits = tracked.hunks.length ? await compareLines(tracked.lines, lines) : [];
  const hunks: Hunk[] = [];
  let [editIndex, offset] = [0, 0];
  for (const hunk of tracked.hunks) {
    const overlapsHunk = ({ start, end }: LineEdit): boolean =>
      (start < hunk.end && end > hunk.start) || (start === hunk.start && end === hunk.end);
    let edit = edits[editIndex];
    for (; edit && edit.end <= hunk.start && !overlapsHunk(edit); edit = edits[++editIndex])
      offset += edit.lines.length - (edit.end - edit.start);
    if (!edit || !overlapsHunk(edit)) hunks.push({ ...hunk, start: hunk.start + offset, end: hunk.end + offset });
  }
  return { lines, hunks };
}

/** Adds the change `changeId`, which turned `tracked` into `text`. Hunks that it left unchanged keep their ids. */
async function addChange(tracked: TrackedText, text: string, changeId: number): Promise<TrackedText> {
  const baseLines = splitLines(revertHunks(tracked));
  const { lines, hunks: movedHunks } = await rebaseHunks(tracked, text);
  const movedByStart = new Map(movedHunks.map((hunk) => [hunk.start, hunk]));
  let offset = 0;
  const hunks = (await compareLines(baseLines, lines)).map((edit): Hunk => {
    const start = edit.start + offset;
    const end = start + edit.lines.length;
    const replacedLines = baseLines.slice(edit.start, edit.end);
    offset += edit.lines.length - replacedLines.length;
    const moved = movedByStart.get(start);
    if (moved?.end === end && moved.lines.join('') === replacedLines.join('')) return moved;
    return { id: `${changeId}:${start}`, changeId, start, end, lines: replacedLines };
  });
  return { lines, hunks };
}

/** Returns the undos of single hunks in `path` that have not been redone. */
export function listHunkUndos(log: ReadonlySessionLog, path: string): Change[] {
  const undos = log.getEventsByType('file_change').filter((change) => change.hunk && change.path === path);
  const undoneIds = undos.length ? getUndoneChangeIds(log) : undefined;
  return undos.filter(({ id }) => !undoneIds?.has(id));
}

/** Returns the last version in `set` with its hunks, except those undone or in `keptIds`. Only text files have hunks. */
export async function trackHunks(
  log: ReadonlySessionLog,
  workspace: Workspace,
  set: FileChangeSet,
  keptIds: ReadonlySet<string>,
): Promise<TrackedText> {
  const undoneIds = new Set(listHunkUndos(log, set.path).map(({ hunk }) => hunk?.id));
  const readText = async (hash: string | null): Promise<string | undefined> => {
    if (hash === null) return '';
    const encodings = workspace.getEncodings?.(set.path) ?? {};
    const { text, lossy } = await decodeText(readDisplayableSnapshot(log, hash), encodings);
    return lossy || text.includes('\0') ? undefined : text;
  };
  let tracked: TrackedText = { lines: [], hunks: [] };
  for (const { id, before, after, omitted, beforeMode, afterMode } of set.events.map((id) => log.get(id) as Change)) {
    const hasContent = !omitted && !isSymlinkMode(beforeMode) && !isSymlinkMode(afterMode);
    const [beforeText, afterText] = hasContent ? [await readText(before), await readText(after)] : [];
    if (beforeText === undefined || afterText === undefined) tracked = { lines: [], hunks: [] };
    else tracked = await addChange(await rebaseHunks(tracked, beforeText), afterText, id);
    tracked.hunks = tracked.hunks.filter((hunk) => !keptIds.has(hunk.id) && !undoneIds.has(hunk.id));
  }
  return tracked;
}

/** Returns `text` without the hunk `hunkId`, and that hunk at its position in `text`. */
export async function removeHunk(
  tracked: TrackedText,
  text: string,
  hunkId: string,
): Promise<{ text: string; hunk: Hunk }> {
  const { lines, hunks } = await rebaseHunks(tracked, text);
  const hunk = hunks.find(({ id }) => id === hunkId);
  if (!hunk)
    throw new UserError('change_not_found', 'That change is already undone, or its lines have been edited since.');
  const bom = text.slice(0, text.length - stripBom(text).length);
  return { text: bom + revertHunks({ lines, hunks: [hunk] }), hunk };
}
