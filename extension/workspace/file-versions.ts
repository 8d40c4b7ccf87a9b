// The two sides of a file's review.
import type { ReadonlySessionLog } from '../session/readonly-log';
import { type Change, createOmissionError, type FileChangeSet } from './changes';
import { type FileState, readFileState } from './file-state';
import { listHunkUndos } from './hunks';
import { mergeContent } from './merge';
import { readDisplayableSnapshot } from './snapshots';
import { revertChanges } from './undo-plan';
import type { Workspace } from './types';

/**
 * Returns two versions that differ only by the changes in `set`: what someone else changed between those is on both
 * sides, unless it overlaps them. Undone hunks are on neither.
 * `undefined` means no file. Throws if the content was not saved.
 */
export async function readOwnVersions(
  log: ReadonlySessionLog,
  set: FileChangeSet,
): Promise<{ before: FileState | undefined; after: FileState | undefined }> {
  if (set.omitted) throw createOmissionError(set.omitted);
  const changes = set.events.map((id) => log.get(id) as Change);
  const readState = (hash: string | null, mode: number | undefined): FileState | undefined =>
    hash === null ? undefined : { content: readDisplayableSnapshot(log, hash), mode };
  const after = readState(set.after, changes.findLast(({ afterMode }) => afterMode)?.afterMode);
  for (const undo of set.undone ? [] : listHunkUndos(log, set.path)) {
    if (!after || !undo.before || !undo.after || !set.events.includes(undo.hunk?.changeId ?? -1)) continue;
    const [base, target] = [readDisplayableSnapshot(log, undo.before), readDisplayableSnapshot(log, undo.after)];
    after.content = (await mergeContent(base, after.content, target)) ?? after.content;
  }
  const before = await revertChanges({ log, overwrite: false }, changes, after).catch(() =>
    readState(set.before, changes[0]?.beforeMode),
  );
  return { before, after };
}

/** Returns the current file without the changes in `set`, or the version before them if later edits overlap them. */
export async function readReviewBase(
  log: ReadonlySessionLog,
  workspace: Workspace,
  set: FileChangeSet,
): Promise<FileState | undefined> {
  const changes = set.events.map((id) => log.get(id) as Change);
  const unsavedText = workspace.documents?.getUnsavedText(set.path);
  const current = unsavedText === undefined ? readFileState(set.path) : { content: Buffer.from(unsavedText) };
  return revertChanges({ log, overwrite: false }, changes, current).catch(
    async () => (await readOwnVersions(log, set)).before,
  );
}
