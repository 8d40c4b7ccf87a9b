// Keep, Undo and navigation. A code lens passes its file and hunk id; the palette and keys act at the cursor.
import * as vscode from 'vscode';
import { UserError } from '../../base/errors';
import { readCurrentText } from '../../workspace/text-file';
import type { Hunk } from '../../workspace/hunks';
import { type ChangeMarks, getHunkRange } from './marks';

const STATUS_DURATION_MS = 4000;
/** After Keep or Undo, the next hunk's lens can move under the pointer, where a double click would press it. */
const REPEAT_GUARD_MS = 500;

let lastLensPressAt = 0;

function isRepeatedPress(hunkId: unknown): boolean {
  if (typeof hunkId !== 'string') return false;
  if (Date.now() - lastLensPressAt < REPEAT_GUARD_MS) return true;
  lastLensPressAt = Date.now();
  return false;
}

async function findTarget(marks: ChangeMarks, uri: unknown): Promise<{ path?: string; hunks: Hunk[] }> {
  const document =
    uri instanceof vscode.Uri ? await vscode.workspace.openTextDocument(uri) : vscode.window.activeTextEditor?.document;
  return document ? { path: marks.findPath(document.uri), hunks: await marks.listHunks(document) } : { hunks: [] };
}

function findHunkAtCursor(hunks: Hunk[]): Hunk {
  const editor = vscode.window.activeTextEditor;
  const hunk = editor && hunks.find((each) => getHunkRange(editor.document, each).contains(editor.selection.active));
  if (!hunk)
    throw new UserError('change_not_found', 'The cursor is not in a marked change. Go to Next Change moves it to one.');
  return hunk;
}

export async function resolveHunk(
  marks: ChangeMarks,
  verb: 'keep' | 'undo',
  uri: unknown,
  hunkId: unknown,
): Promise<void> {
  if (isRepeatedPress(hunkId)) return;
  const { path, hunks } = await findTarget(marks, uri);
  const hunk = typeof hunkId === 'string' ? hunks.find(({ id }) => id === hunkId) : findHunkAtCursor(hunks);
  if (!path || !hunk) return;
  if (verb === 'keep') marks.hunks.keepHunks(path, [hunk]);
  else {
    await marks.hunks.undoHunk(path, hunk.id);
    vscode.window.setStatusBarMessage('Longwick: change undone. /redo restores it.', STATUS_DURATION_MS);
  }
  marks.scheduleRefresh();
}

export async function keepFile(marks: ChangeMarks, uri: unknown): Promise<void> {
  const { path, hunks } = await findTarget(marks, uri);
  if (path) marks.hunks.keepHunks(path, hunks);
  marks.scheduleRefresh();
}

export async function keepAllFiles(marks: ChangeMarks): Promise<void> {
  const { hunks } = marks;
  for (const path of hunks.paths) hunks.keepHunks(path, (await hunks.getHunks(path)).hunks);
  marks.scheduleRefresh();
}

async function revealHunk(uri: vscode.Uri, hunk: Hunk): Promise<void> {
  const active = vscode.window.activeTextEditor;
  const editor =
    active?.document.uri.toString() === uri.toString() ? active : await vscode.window.showTextDocument(uri);
  const range = getHunkRange(editor.document, hunk);
  editor.selection = new vscode.Selection(range.start, range.start);
  editor.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}

/** Moves to the next (`direction` 1) or previous (-1) hunk, continuing through the other files and wrapping around. */
export async function goToHunk(marks: ChangeMarks, direction: 1 | -1, uri: unknown, hunkId: unknown): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const originUri = uri instanceof vscode.Uri ? uri : editor?.document.uri;
  const { path: originPath, hunks } = await findTarget(marks, originUri);
  const sortInDirection = <Item>(items: Item[]): Item[] => (direction === 1 ? items : items.toReversed());
  const line = hunks.find(({ id }) => id === hunkId)?.start ?? editor?.selection.active.line ?? 0;
  const lastLine = originUri ? (await vscode.workspace.openTextDocument(originUri)).lineCount - 1 : 0;
  const adjacent = sortInDirection(hunks).find(({ start }) => (Math.min(start, lastLine) - line) * direction > 0);
  if (adjacent && originUri) return revealHunk(originUri, adjacent);

  const paths = sortInDirection(marks.hunks.paths);
  const nextIndex = paths.indexOf(originPath ?? '') + 1;
  for (const path of [...paths.slice(nextIndex), ...paths.slice(0, nextIndex)]) {
    if (!(await marks.hunks.getHunks(path)).hunks.length) continue;
    // The file may have been deleted, or replaced by a binary file, since.
    const current = await readCurrentText(marks.hunks.agent.workspace, path).catch(() => undefined);
    const [hunk] = current ? sortInDirection((await marks.hunks.getHunks(path, current.raw)).hunks) : [];
    if (hunk) return revealHunk(path === originPath && originUri ? originUri : vscode.Uri.file(path), hunk);
  }
  vscode.window.setStatusBarMessage('Longwick: no changes are left to review.', STATUS_DURATION_MS);
}
