// Write-ahead logging for file changes: the `file_change` event is saved first, then the file is written in place.
// A marker file exists for the duration, so that recovery never mistakes a later edit by the user for a partial write.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PRIVATE_FILE_OPTIONS } from '../base/directories';
import { logError } from '../base/logger';
import type { EventBody, SessionEvent } from '../session/events';
import type { SessionLog } from '../session/log';
import type { ReadonlySessionLog } from '../session/readonly-log';
import { SaveError } from '../session/log-file';
import { isSymlinkMode, readFileState } from './file-state';
import { readExactSnapshot } from './snapshots';
import { writeToDisk } from './write-to-disk';

type Change = SessionEvent<'file_change'>;

/** Holds the id of the last event before the pending change. */
const MARKER_FILE = 'pending-change';

function getMarkerPath({ file }: SessionLog): string | undefined {
  return file && join(file.directory, MARKER_FILE);
}

/** Records that `change` did not take effect. */
export function abortChange(log: SessionLog, { id, path, before, after, callId }: Change): void {
  log.append({ type: 'file_change', path, before: after, after: before, callId, undoes: [id], aborted: true });
}

/** Returns the ids of the changes that were recorded but did not take effect. */
export function getAbortedChangeIds(log: ReadonlySessionLog): Set<number> {
  return new Set(log.getEventsByType('file_change').flatMap(({ aborted, undoes = [] }) => (aborted ? undoes : [])));
}

/** Appends `body`, then calls `write`, which must leave the file unchanged if it throws. The caller holds the lock. */
export function writeWithJournal(log: SessionLog, body: EventBody<'file_change'>, write: () => void): Change {
  const markerPath = getMarkerPath(log);
  try {
    if (markerPath) writeFileSync(markerPath, String(log.events.at(-1)?.id ?? -1), PRIVATE_FILE_OPTIONS);
  } catch (error) {
    throw new SaveError(log.file?.directory ?? '', error);
  }
  const removeMarker = (): void => void (markerPath && rmSync(markerPath, { force: true }));
  const change = log.append(body);
  try {
    write();
  } catch (error) {
    // If this append fails too, the marker stays and recovery repeats it.
    abortChange(log, change);
    removeMarker();
    throw error;
  }
  removeMarker();
  return change;
}

/** Whether `current` is a prefix of `after` followed by the remainder of `before`, as an interrupted write leaves it. */
function isPartialWrite(current: Buffer, before: Buffer, after: Buffer): boolean {
  let offset = 0;
  while (offset < current.length && current[offset] === after[offset]) offset++;
  return current.length >= before.length && current.subarray(offset).equals(before.subarray(offset));
}

/** Restores the old text of a partly written file. Returns whether the file is now as it was before `change`. */
function rollBackPartialWrite(log: SessionLog, change: Change): boolean {
  const current = readFileState(change.path);
  if (!current) return change.before === null;
  const before = change.before === null ? null : readExactSnapshot(log, change.before);
  if (before?.equals(current.content)) return change.before !== change.after || current.mode === change.beforeMode;
  if (change.after === null || isSymlinkMode(current.mode)) return false;
  const after = readExactSnapshot(log, change.after);
  if (current.content.equals(after) || !isPartialWrite(current.content, before ?? Buffer.alloc(0), after)) return false;
  writeToDisk(change.path, current.content, before);
  return true;
}

/** Rolls back the change that a killed process was writing, unless that write completed. */
export function recoverPendingChange(log: SessionLog): void {
  const markerPath = getMarkerPath(log);
  if (!markerPath || !existsSync(markerPath)) return;
  const release = log.acquireLock();
  try {
    const previousId = existsSync(markerPath) ? parseInt(readFileSync(markerPath, 'utf8')) : NaN;
    const change = log.getEventsByType('file_change').find(({ id }) => id > previousId);
    let isRolledBack = false;
    try {
      isRolledBack = change !== undefined && rollBackPartialWrite(log, change);
    } catch (error) {
      // A missing snapshot or an unwritable file must not block the session.
      logError('Rollback of an interrupted file change failed', error);
    }
    if (change && isRolledBack && !getAbortedChangeIds(log).has(change.id)) abortChange(log, change);
    rmSync(markerPath, { force: true });
  } finally {
    release();
  }
}
