// Computes the state that reverting a file's changes leads to. Nothing here writes.
import { isUtf8 } from 'node:buffer';
import { readdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { UserError } from '../base/errors';
import { listAncestors } from '../base/file-system';
import type { ReadonlySessionLog } from '../session/readonly-log';
import { type Change, createOmissionError } from './changes';
import { type FileState, isSymlinkMode, lstatIfExists, readFileState } from './file-state';
import { mergeContent } from './merge';
import { readExactSnapshot } from './snapshots';
import { BOM } from './text-file';
import type { Workspace } from './types';

const BOM_BYTES = Buffer.from(BOM);

export interface UndoPlan {
  path: string;
  changes: Change[];
  current: FileState | undefined;
  target: FileState | undefined;
  /** `current` is the text of a document with unsaved changes. */
  isUnsaved: boolean;
  /** The topmost ancestor of `path` that does not exist. */
  missingDirectory?: string;
}

export interface PlanContext {
  log: ReadonlySessionLog;
  workspace: Workspace;
  /** Resolves a conflict with the content from before the changes. */
  overwrite: boolean;
  /** The files that the same undo deletes first. */
  deletedPaths: ReadonlySet<string>;
}

type Transition = Pick<Change, 'before' | 'after' | 'beforeMode' | 'afterMode' | 'byCommand'>;

/** Joins consecutive changes between which nobody else changed the file. */
function joinChanges(changes: Change[]): Transition[] {
  const transitions: Transition[] = [];
  for (const { before, after, beforeMode, afterMode, byCommand } of changes) {
    const last = transitions.at(-1);
    if (last?.after !== before) transitions.push({ before, after, beforeMode, afterMode, byCommand });
    else {
      last.after = after;
      last.beforeMode ??= beforeMode;
      last.afterMode = afterMode ?? last.afterMode;
      last.byCommand ||= byCommand;
    }
  }
  return transitions;
}

function readState(log: ReadonlySessionLog, hash: string | null, mode: number | undefined): FileState | undefined {
  return hash === null ? undefined : { content: readExactSnapshot(log, hash), mode };
}

function hasBom(content: Buffer): boolean {
  return content.subarray(0, BOM_BYTES.length).equals(BOM_BYTES);
}

/** The text of an unsaved document lacks the byte-order mark of its file, so snapshots may differ in that alone. */
function matchBom(content: Buffer, reference: Buffer): Buffer {
  if (hasBom(content) === hasBom(reference)) return content;
  return hasBom(content) ? content.subarray(BOM_BYTES.length) : Buffer.concat([BOM_BYTES, content]);
}

async function revertTransition(
  log: ReadonlySessionLog,
  transition: Transition,
  current: FileState | undefined,
): Promise<FileState | undefined> {
  const before = readState(log, transition.before, transition.beforeMode);
  const after = readState(log, transition.after, transition.afterMode);
  if (!before && !after) return current;
  if (!current) {
    if (before && after) throw new UserError('undo_conflict', 'It has been deleted since.');
    return before;
  }
  if (!after) {
    if (before?.content.equals(current.content)) return current;
    throw new UserError('undo_conflict', 'It has been created again since.');
  }
  if (isSymlinkMode(current.mode) !== isSymlinkMode(after.mode))
    throw new UserError(
      'undo_conflict',
      `It has become a ${isSymlinkMode(current.mode) ? 'link to another file' : 'regular file'}.`,
    );

  const base = matchBom(after.content, current.content);
  if (!before) {
    if (base.equals(current.content)) return undefined;
    throw new UserError('undo_conflict', 'It has been changed since it was created.');
  }
  const target = base === after.content ? before.content : matchBom(before.content, current.content);
  const isMergeable = base.equals(current.content) || !(isSymlinkMode(before.mode) || isSymlinkMode(after.mode));
  const content = isMergeable ? await mergeContent(base, current.content, target) : undefined;
  if (!content) throw new UserError('undo_conflict', 'The same lines have been changed since.');
  return { content, mode: current.mode === after.mode ? (before.mode ?? current.mode) : current.mode };
}

/** Returns `current` without `changes`. Throws a `UserError` on a conflict, unless `overwrite` is set. */
export async function revertChanges(
  { log, overwrite }: Pick<PlanContext, 'log' | 'overwrite'>,
  changes: Change[],
  current: FileState | undefined,
): Promise<FileState | undefined> {
  const transitions = joinChanges(changes);
  try {
    let state = current;
    for (const transition of transitions.toReversed()) state = await revertTransition(log, transition, state);
    return state;
  } catch (error) {
    if (!overwrite) throw error;
    const { before, beforeMode } = transitions[0] as Transition;
    return readState(log, before, beforeMode ?? (isSymlinkMode(current?.mode) ? undefined : current?.mode));
  }
}

/** Returns the topmost missing ancestor of `path`. Throws if an ancestor has become a link or a file. */
function findMissingDirectory(path: string, deletedPaths: ReadonlySet<string>): string | undefined {
  const missing = listAncestors(path).findLast((directory) => deletedPaths.has(directory) || !lstatIfExists(directory));
  const parent = dirname(missing ?? path);
  if (!lstatIfExists(parent)?.isDirectory() || realpathSync.native(parent) !== parent)
    throw new UserError('undo_conflict', 'Its directory has become a link or a file.');
  return missing;
}

function isEmptiedDirectory(path: string, deletedPaths: ReadonlySet<string>): boolean {
  if (!lstatIfExists(path)?.isDirectory()) return false;
  return readdirSync(path)
    .map((name) => join(path, name))
    .every((child) => deletedPaths.has(child) || isEmptiedDirectory(child, deletedPaths));
}

/** Throws a `UserError` that describes the conflict if `changes`, all to one file, cannot be reverted. */
export async function planUndo(context: PlanContext, changes: Change[]): Promise<UndoPlan> {
  const { workspace, overwrite, deletedPaths } = context;
  const { path } = changes[0] as Change;
  const omitted = changes.find((change) => change.omitted)?.omitted;
  if (omitted) throw createOmissionError(omitted);
  if (!overwrite && changes.some((change) => change.uncertain))
    throw new UserError('undo_conflict', 'You or another session may have made this change while the command ran.');
  const missingDirectory = findMissingDirectory(path, deletedPaths);

  const unsavedText = workspace.documents?.getUnsavedText(path);
  if (unsavedText !== undefined && changes.at(-1)?.after !== null) {
    const current = { content: Buffer.from(unsavedText) };
    const target = await revertChanges(context, changes, current);
    if (!target || !isUtf8(target.content)) throw new UserError('unsaved_changes', 'It is open with unsaved changes.');
    // A document that was already modified when a command changed its file does not contain that change.
    if (!target.content.equals(current.content)) return { path, changes, current, target, isUnsaved: true };
  }
  const current = missingDirectory || isEmptiedDirectory(path, deletedPaths) ? undefined : readFileState(path);
  const target = await revertChanges(context, changes, current);
  return { path, changes, current, target, isUnsaved: false, missingDirectory };
}
