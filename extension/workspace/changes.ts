// Records the edits of tools, and summarises a session's `file_change` events by file.
import { UserError } from '../base/errors';
import { listAncestors } from '../base/file-system';
import type { EventBody, SessionEvent } from '../session/events';
import type { SessionLog } from '../session/log';
import type { ReadonlySessionLog } from '../session/readonly-log';
import { abortChange, getAbortedChangeIds, writeWithJournal } from './change-journal';
import { reportWrite } from './checkpoints/running-commands';
import { lstatIfExists, readFileState, writeFileState } from './file-state';
import { saveSnapshot } from './snapshots';
import { stripBom, type FileText } from './text-file';
import type { Workspace } from './types';
import { writeToDisk } from './write-to-disk';

export type Change = SessionEvent<'file_change'>;

export const OMISSION_REASONS: Record<NonNullable<Change['omitted']>, string> = {
  size: 'it is over the size limit of checkpoints',
  secret: 'it is a secret file',
  unreadable: 'it could not be read',
};

export const createOmissionError = (omitted: NonNullable<Change['omitted']>): UserError =>
  new UserError('snapshot_missing', `No copy was saved, because ${OMISSION_REASONS[omitted]}.`);

/** A sequence of changes to one file. `before` and `after` are snapshot hashes; `null` means no file. */
export interface FileChangeSet {
  path: string;
  before: string | null;
  after: string | null;
  undone: boolean;
  omitted?: Change['omitted'];
  /** Its `file_change` events, oldest first. */
  events: number[];
}

export function getChangeKind({ before, after }: Pick<Change, 'before' | 'after'>): 'created' | 'deleted' | 'modified' {
  if (before === null) return 'created';
  return after === null ? 'deleted' : 'modified';
}

function createChangeSet(changes: Change[], undone: boolean): FileChangeSet {
  const { path, before } = changes[0] as Change;
  const omitted = changes.find((change) => change.omitted)?.omitted;
  const { after } = changes.at(-1) as Change;
  return { path, before, after, undone, ...(omitted && { omitted }), events: changes.map(({ id }) => id) };
}

/** Groups `changes` by path. A set is undone if all its changes are in `undoneIds`; otherwise it omits those. */
export function createChangeSets(changes: Change[], undoneIds = new Set<number>()): FileChangeSet[] {
  const groups = new Map<string, Change[]>();
  for (const change of changes) if (!groups.get(change.path)?.push(change)) groups.set(change.path, [change]);
  return [...groups.values()].map((group) => {
    const activeChanges = group.filter(({ id }) => !undoneIds.has(id));
    return activeChanges.length ? createChangeSet(activeChanges, false) : createChangeSet(group, true);
  });
}

/** Files are shared by all branches, so an undo on any branch counts unless it was itself undone. */
export function getUndoneChangeIds(log: ReadonlySessionLog): Set<number> {
  const undone = new Set<number>();
  for (const change of log.getEventsByType('file_change').toReversed()) {
    if (!undone.has(change.id)) for (const id of change.undoes ?? []) undone.add(id);
  }
  return undone;
}

/** Returns what tools and commands changed on this branch between two events. */
export function listChangedFiles(log: ReadonlySessionLog, fromEventId: number, toEventId = Infinity): FileChangeSet[] {
  const abortedIds = getAbortedChangeIds(log);
  const changes = log.branch
    .filter((event) => event.type === 'file_change')
    .filter(({ id, undoes }) => id >= fromEventId && id <= toEventId && !undoes && !abortedIds.has(id));
  return changes.length ? createChangeSets(changes, getUndoneChangeIds(log)) : [];
}

/** Returns the changes that are still in effect, from every branch. */
export function listSessionChanges(log: ReadonlySessionLog): FileChangeSet[] {
  const undoneIds = getUndoneChangeIds(log);
  return createChangeSets(log.getEventsByType('file_change').filter(({ id, undoes }) => !undoes && !undoneIds.has(id)));
}

/** Saves both versions of `path`, each as a delta against the one before, and returns their hashes. */
export function saveVersions(
  log: SessionLog,
  path: string,
  beforeContent: Buffer | string | null,
  afterContent: Buffer | string | null,
): Pick<Change, 'before' | 'after'> {
  const baseHash = log.getEventsByType('file_change').findLast((change) => change.path === path)?.after;
  const before = saveSnapshot(log, beforeContent, baseHash);
  return { before, after: saveSnapshot(log, afterContent, before ?? baseHash) };
}

/** Appends `body`, then replaces the text of the unsaved document that it names. */
export async function changeUnsavedDocument(
  log: SessionLog,
  workspace: Workspace,
  body: EventBody<'file_change'>,
  text: string,
): Promise<Change> {
  const change = log.append(body);
  try {
    await workspace.documents?.replaceUnsaved(body.path, stripBom(text));
    return change;
  } catch (error) {
    abortChange(log, change);
    throw error;
  }
}

/** Records a change to a file that holds `current`, then makes it. `after` is `null` to delete it. `mode` is for a new file. */
export async function recordChange(
  log: SessionLog,
  workspace: Workspace,
  change: {
    path: string;
    current: FileText | undefined;
    after: Buffer | string | null;
    callId?: string;
    mode?: number;
  },
): Promise<Change> {
  const { path, current, after, callId, mode } = change;
  const release = log.acquireLock();
  try {
    const body = {
      type: 'file_change',
      path,
      ...saveVersions(log, path, current?.content ?? null, after),
      callId,
      beforeMode: after === null ? lstatIfExists(path)?.mode : undefined,
      afterMode: mode,
      createdDirectory: current ? undefined : listAncestors(path).findLast((directory) => !lstatIfExists(directory)),
    } as const;
    if (current?.unsaved) return await changeUnsavedDocument(log, workspace, body, String(after ?? ''));
    reportWrite(path, body.after);
    return writeWithJournal(log, body, () =>
      after === null || mode === undefined
        ? writeToDisk(path, current?.content, after)
        : writeFileState(path, undefined, { content: Buffer.from(after), mode }),
    );
  } finally {
    release();
  }
}

/** Restores `before`, which `change` has just replaced, and records that `change` did not take effect. */
export async function rollBackChange(
  log: SessionLog,
  workspace: Workspace,
  change: Change,
  before: FileText | undefined,
): Promise<void> {
  const { path, beforeMode: mode } = change;
  if (before?.unsaved) await workspace.documents?.replaceUnsaved(path, stripBom(String(before.content)));
  else {
    reportWrite(path, change.before);
    writeFileState(path, readFileState(path), before && { content: Buffer.from(before.content), mode });
  }
  abortChange(log, change);
}
