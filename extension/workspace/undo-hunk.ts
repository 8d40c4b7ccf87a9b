// Reverts one hunk as a recorded change, so that a redo can revert it in turn.
import { hashContent } from '../base/hash';
import { REMOVED_KEY } from '../base/redaction';
import { UserError } from '../base/errors';
import type { SessionLog } from '../session/log';
import { recoverPendingChange } from './change-journal';
import { type Change, listSessionChanges } from './changes';
import { decodeText, encodeText } from './encodings';
import { isSymlinkMode, readFileState } from './file-state';
import { removeHunk, trackHunks } from './hunks';
import type { Workspace } from './types';
import { applyPlans, type UndoResult } from './undo';

/** `keptIds` are the hunks that the user has kept, which determine the extent of later hunks. */
export interface HunkSelection {
  path: string;
  hunkId: string;
  keptIds: ReadonlySet<string>;
}

/** Throws a `UserError` if the hunk's lines have changed since. Undoing all of a created file deletes it. */
export async function undoHunk(log: SessionLog, workspace: Workspace, selection: HunkSelection): Promise<UndoResult> {
  const { path, hunkId, keptIds } = selection;
  const release = log.acquireLock();
  try {
    recoverPendingChange(log);
    const set = listSessionChanges(log).find((candidate) => candidate.path === path);
    const unsavedText = workspace.documents?.getUnsavedText(path);
    const isUnsaved = unsavedText !== undefined;
    const current = isUnsaved ? { content: Buffer.from(unsavedText), mode: undefined } : readFileState(path);
    if (!set || !current || isSymlinkMode(current.mode))
      throw new UserError('change_not_found', `${path} has no such change any more.`);
    const decoded = await decodeText(current.content, (!isUnsaved && workspace.getEncodings?.(path)) || {});
    if (decoded.lossy)
      throw new UserError(
        'invalid_encoding',
        `${path} is not valid ${decoded.encoding ?? 'UTF-8'}. Undo the whole file.`,
      );

    const { text, hunk } = await removeHunk(await trackHunks(log, workspace, set, keptIds), decoded.text, hunkId);
    if (hunk.lines.some((line) => line.includes(REMOVED_KEY)))
      throw new UserError(
        'snapshot_key_missing',
        'These lines held a provider key that is no longer set, and the saved copy has no keys.',
      );
    const content = decoded.encoding ? await encodeText(text, decoded.encoding) : Buffer.from(text);
    const target = !text && set.before === null && !isUnsaved ? undefined : { content, mode: current.mode };
    // Undoing the last hunk undoes the file's changes as a whole.
    const isComplete = set.before === (target ? hashContent(content) : null);
    const changes = isComplete ? set.events.map((id) => log.get(id) as Change) : [];
    await applyPlans(log, workspace, [{ path, changes, current, target, isUnsaved }], {
      batch: log.events.at(-1)?.id,
      hunk: { id: hunk.id, changeId: hunk.changeId, line: hunk.start + 1 },
    });
    return { restored: [path], skipped: [] };
  } finally {
    release();
  }
}
