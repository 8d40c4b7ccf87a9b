// Decides which differences between two scans a session's command made, and records those as `file_change` events.
import { basename } from 'node:path';
import type { SessionLog } from '../../session/log';
import { type Change, saveVersions } from '../changes';
import { readExactSnapshot } from '../snapshots';
import type { Baseline, Difference, FileVersion } from './baseline';
import { type ReportedWrite, reportWrites } from './running-commands';

/** Allows for the difference between the clock of the file system and that of the process. */
const CLOCK_TOLERANCE_MS = 2000;

/** The interval between two scans. */
export interface CommandInterval {
  callId: string;
  /** The command lines that were running. */
  commandText: string;
  startedAt: number;
  /** What tools, the user and other sessions wrote meanwhile. */
  writes: ReportedWrite[];
  /** Whether someone else may have written files without reporting it. */
  isShared: boolean;
}

/** Returns the snapshots of a difference, or the reason why there are none. */
function saveDifference(
  log: SessionLog,
  { store }: Baseline,
  { path, before, after }: Difference,
): Pick<Change, 'before' | 'after' | 'omitted'> {
  const readContent = (version: FileVersion | undefined): Buffer | null | undefined => {
    if (!version) return null;
    if (version.omitted) return undefined;
    return version.entry ? store.readContent(version.entry) : readExactSnapshot(log, version.hash);
  };
  const [beforeContent, afterContent] = [readContent(before), readContent(after)];
  if (beforeContent !== undefined && afterContent !== undefined)
    return saveVersions(log, path, beforeContent, afterContent);
  const omitted = before?.omitted ?? after?.omitted ?? 'unreadable';
  return { before: before?.hash ?? null, after: after?.hash ?? null, omitted };
}

/** Records the `differences` that the commands of `interval` made. */
export function recordDifferences(
  log: SessionLog,
  baseline: Baseline,
  differences: Difference[],
  { callId, commandText, startedAt, writes, isShared }: CommandInterval,
): void {
  if (!differences.length) return;
  const lastWrites = new Map(writes.map(({ path, after }) => [path, after]));
  const release = log.acquireLock();
  try {
    const ownHashes = new Set(
      log.getEventsByType('file_change').flatMap(({ after, omitted }) => (omitted ? [] : [after])),
    );
    const previousHashes = new Set(differences.map(({ before }) => before?.hash));
    const commandWords = new Set(commandText.split(/[\s"'<>|&;()=/\\]+/));
    const changes: Change[] = [];
    for (const difference of differences) {
      const { path, after, stats, createdDirectory } = difference;
      let { before } = difference;
      const writtenHash = lastWrites.get(path);
      if (writtenHash === (after?.hash ?? null)) continue;
      // The command changed the file after the write. The two can be separated only if the written content is saved.
      const isSeparable = writtenHash !== undefined && ownHashes.has(writtenHash);
      if (isSeparable) before = writtenHash === null ? undefined : { hash: writtenHash, mode: (before ?? after)?.mode };
      // A new path with an old inode was moved from where the baseline has no copy, so undo would delete the only one.
      const isOld = Boolean(stats?.birthtimeMs && stats.birthtimeMs < startedAt - CLOCK_TOLERANCE_MS);
      const isUncertain =
        (writtenHash !== undefined && !isSeparable) ||
        (!before && isOld && !previousHashes.has(after?.hash)) ||
        (isShared && !commandWords.has(basename(path)));
      const change = log.append({
        type: 'file_change',
        path,
        ...saveDifference(log, baseline, { path, before, after }),
        ...{ callId, byCommand: true, beforeMode: before?.mode, afterMode: after?.mode, createdDirectory },
        ...(isUncertain && { uncertain: true }),
      });
      changes.push(change);
    }
    const ownWrites = changes.filter(({ uncertain }) => !uncertain).map(({ path, after }) => ({ path, after }));
    reportWrites(ownWrites, log.id);
  } finally {
    release();
  }
}
