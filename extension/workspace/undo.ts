// Reverts recorded changes, all or nothing. An undo is itself a batch of recorded changes, which a redo reverts.
import { getErrorMessage, UserError } from '../base/errors';
import { listAncestors } from '../base/file-system';
import type { SessionLog } from '../session/log';
import type { ReadonlySessionLog } from '../session/readonly-log';
import { abortChange, getAbortedChangeIds, recoverPendingChange, writeWithJournal } from './change-journal';
import {
  type Change,
  changeUnsavedDocument,
  createChangeSets,
  type FileChangeSet,
  getUndoneChangeIds,
  saveVersions,
} from './changes';
import { reportWrite } from './checkpoints/running-commands';
import { type FileState, readFileState, removeEmptyAncestors, writeFileState } from './file-state';
import { waitForSnapshotFlush } from './snapshots';
import type { Workspace } from './types';
import { planUndo, type UndoPlan } from './undo-plan';

/** `skip` leaves conflicting files as they are. `overwrite` replaces their content, which a redo brings back. */
export type ConflictResolution = 'skip' | 'overwrite';

export interface UndoResult {
  restored: string[];
  /** The conflicts. Without a `ConflictResolution`, any conflict leaves `restored` empty. */
  skipped: { path: string; reason: string }[];
}

type Versions = Pick<Change, 'before' | 'after'>;
type Batch = Pick<Change, 'batch' | 'redo' | 'hunk'>;

/** Throws if the file or document no longer holds `expected`, since planning and writing are not one operation. */
function assertUnchanged(workspace: Workspace, { path, isUnsaved }: UndoPlan, expected: FileState | undefined): void {
  if (!expected) return;
  const actual = isUnsaved ? workspace.documents?.getUnsavedText(path) : readFileState(path)?.content;
  if (actual === undefined || !expected.content.equals(Buffer.from(actual)))
    throw new UserError('file_changed', 'It changed while the files were being restored.');
}

/** Removes the empty directories above deleted files that any change of `plans` created. */
function removeCreatedDirectories(plans: UndoPlan[]): void {
  const deletions = plans.filter(({ target }) => !target);
  const createdDirectories = new Set(deletions.map(({ changes }) => changes[0]?.createdDirectory));
  for (const { path } of deletions) {
    const topDirectory = listAncestors(path).findLast((directory) => createdDirectories.has(directory));
    if (topDirectory) removeEmptyAncestors(path, topDirectory);
  }
}

async function applyPlan(
  log: SessionLog,
  workspace: Workspace,
  plan: UndoPlan,
  fields: Versions & Batch,
): Promise<Change> {
  const { path, current, target, changes } = plan;
  const body = { type: 'file_change', path, ...fields, undoes: changes.map(({ id }) => id) } as const;
  assertUnchanged(workspace, plan, current);
  if (plan.isUnsaved) return changeUnsavedDocument(log, workspace, body, target?.content.toString() ?? '');
  reportWrite(path, body.after);
  const metadata = { beforeMode: current?.mode, afterMode: target?.mode, createdDirectory: plan.missingDirectory };
  return writeWithJournal(log, { ...body, ...metadata }, () => {
    if (current || target) writeFileState(path, current, target);
    removeCreatedDirectories([plan]);
  });
}

async function rollBackPlan(log: SessionLog, workspace: Workspace, plan: UndoPlan, change: Change): Promise<void> {
  const { path, current, target } = plan;
  assertUnchanged(workspace, plan, target);
  if (plan.isUnsaved) await workspace.documents?.replaceUnsaved(path, current?.content.toString() ?? '');
  else if (current || target) {
    reportWrite(path, change.before);
    writeFileState(path, target, current);
  }
  abortChange(log, change);
}

/** Writes all of `plans` or none. The caller holds the session's lock. */
export async function applyPlans(
  log: SessionLog,
  workspace: Workspace,
  plans: UndoPlan[],
  batch: Batch,
): Promise<void> {
  // Every version is on the device before the first write, since a snapshot may be the only copy of overwritten text.
  const versions = plans.map(({ path, current, target }) =>
    saveVersions(log, path, current?.content ?? null, target?.content ?? null),
  );
  await waitForSnapshotFlush(log);
  const applied: [UndoPlan, Change][] = [];
  for (const [index, plan] of plans.entries()) {
    try {
      applied.push([plan, await applyPlan(log, workspace, plan, { ...(versions[index] as Versions), ...batch })]);
    } catch (error) {
      for (const [appliedPlan, change] of applied.reverse()) await rollBackPlan(log, workspace, appliedPlan, change);
      throw new UserError(
        'write_failed',
        `No file was changed. Restoring ${plan.path} failed: ${getErrorMessage(error)}`,
        { cause: error },
      );
    }
  }
  // A directory that one change created is empty only once the files of later changes are gone too.
  removeCreatedDirectories(plans);
}

/** Runs `selectSets` under the session's lock and reverts the changes that it returns. */
async function revertSets(
  log: SessionLog,
  workspace: Workspace,
  selectSets: () => FileChangeSet[],
  { resolution, redo }: { resolution?: ConflictResolution; redo?: true },
): Promise<UndoResult> {
  const release = log.acquireLock();
  try {
    recoverPendingChange(log);
    const deletedPaths = new Set<string>();
    const context = { log, workspace, overwrite: resolution === 'overwrite', deletedPaths };
    const plans: UndoPlan[] = [];
    const skipped: UndoResult['skipped'] = [];
    const sets = selectSets();
    // Deletions come first, because a restored file may replace a directory, and a restored directory a file.
    for (const { path, events } of sets.toSorted((a, b) => Number(b.before === null) - Number(a.before === null))) {
      try {
        const changes = events.map((id) => log.get(id) as Change);
        const plan = await planUndo(context, changes);
        if (!plan.target) deletedPaths.add(path);
        plans.push(plan);
      } catch (error) {
        skipped.push({ path, reason: getErrorMessage(error) });
      }
    }
    if (skipped.length && !resolution) return { restored: [], skipped };
    await applyPlans(log, workspace, plans, { batch: log.events.at(-1)?.id, redo });
    const restoredPaths = new Set(plans.map(({ path }) => path));
    return { restored: sets.map(({ path }) => path).filter((path) => restoredPaths.has(path)), skipped };
  } finally {
    release();
  }
}

/** Reverts the changes in `sets` that are not undone yet. */
export function undoChanges(
  log: SessionLog,
  workspace: Workspace,
  sets: FileChangeSet[],
  resolution?: ConflictResolution,
): Promise<UndoResult> {
  const selectSets = (): FileChangeSet[] => {
    const undoneIds = getUndoneChangeIds(log);
    const ids = sets.flatMap(({ events }) => events).filter((id) => !undoneIds.has(id));
    return createChangeSets(ids.map((id) => log.get(id) as Change));
  };
  return revertSets(log, workspace, selectSets, { resolution });
}

/** Returns the files that differ from their state at `eventId`, which may be on any branch. */
export function listChangesSince(log: ReadonlySessionLog, eventId: number): FileChangeSet[] {
  const abortedIds = getAbortedChangeIds(log);
  const changes = log
    .getEventsByType('file_change')
    .filter(({ id, aborted }) => id > eventId && !aborted && !abortedIds.has(id));
  return createChangeSets(changes).filter(({ before, after, events }) => {
    const modes = events
      .flatMap((id) => [(log.get(id) as Change).beforeMode, (log.get(id) as Change).afterMode])
      .filter((mode) => mode !== undefined);
    return before !== after || (before !== null && modes[0] !== modes.at(-1));
  });
}

export function restoreFilesTo(
  log: SessionLog,
  workspace: Workspace,
  eventId: number,
  resolution?: ConflictResolution,
): Promise<UndoResult> {
  return revertSets(log, workspace, () => listChangesSince(log, eventId), { resolution });
}

/** Reverts the latest undo or restore that is still in effect. */
export function redoChanges(
  log: SessionLog,
  workspace: Workspace,
  resolution?: ConflictResolution,
): Promise<UndoResult> {
  const selectSets = (): FileChangeSet[] => {
    const undoneIds = getUndoneChangeIds(log);
    const undos = log
      .getEventsByType('file_change')
      .filter(({ id, undoes, redo, aborted }) => undoes && !redo && !aborted && !undoneIds.has(id));
    const last = undos.at(-1);
    // The events of version 0.1.0 have no `batch`, so each is redone alone.
    return createChangeSets(undos.filter(({ id, batch }) => (batch ?? id) === (last?.batch ?? last?.id)));
  };
  return revertSets(log, workspace, selectSets, { resolution, redo: true });
}
