import { createHash, randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { UserError } from '../base/errors';
import { getProcessIdentity } from '../base/process-identity';
import { truncateToLine } from '../base/text';
import { PRIVATE_FILE_OPTIONS, getStatePath } from '../base/directories';
import type { EventType } from './events';
import { isLocked } from './lock';
import { SessionLog } from './log';
import type { ReadonlySessionLog } from './readonly-log';
import { LogFile, TRANSCRIPT_FILE } from './log-file';

export interface SessionListing {
  id: string;
  title: string;
  folders: string[];
  updatedAt: number;
  /** Lists of sessions omit it. */
  isEmpty?: boolean;
}

const MAX_TITLE_CHARS = 80;
/** Caches the title and folders, so that listing sessions does not read every transcript. */
const LISTING_FILE = 'listing.json';
export const DRAFT_FILE = 'draft.json';
/** A session with only these events, and no draft, has nothing to resume. */
const SETUP_EVENT_TYPES: ReadonlySet<EventType> = new Set(['session', 'branch', 'model', 'plan_mode']);
const listingSchema = z.object({ title: z.string(), folders: z.array(z.string()) });

/** A sub-agent's directory is inside its session's. */
export function getSessionDirectory(id: string): string {
  if (!/^[\w-]+(\/[\w-]+)?$/.test(id))
    throw new UserError('invalid_session_id', `"${id}" is not a session id. /resume lists the saved ones.`);
  return getStatePath('sessions', id);
}

export function getToolResultsDirectory(id: string): string {
  return getStatePath('tool-results', id);
}

/** The checkpoint baseline, which the sessions of a workspace share. */
export function getBaselineDirectory(id: string): string {
  return getStatePath('checkpoints', id.split('-')[1] ?? id);
}

export const UNSAVED_OUTPUT_PREFIX = 'unsaved';

function createUnsavedOutputId(): string {
  return `${UNSAVED_OUTPUT_PREFIX}_${getProcessIdentity()}_${randomBytes(4).toString('hex')}`;
}

// A session id includes this hash, so that sessions can be filtered by workspace without opening any file.
function hashWorkspaceDirectory(folders: string[]): string {
  return createHash('sha256')
    .update(folders[0] ?? '')
    .digest('hex')
    .slice(0, 8);
}

export function getSessionTitle(log: ReadonlySessionLog): string {
  const titleEvent = log.getEventsByType('title').at(-1);
  const firstPrompt = log.getEventsByType('user')[0];
  return (
    truncateToLine(titleEvent?.title ?? firstPrompt?.typed ?? firstPrompt?.text ?? '', MAX_TITLE_CHARS) || 'New session'
  );
}

/** Returns a warning if `log` started in a directory other than the first of `directories`, where tools run. */
export function describeDirectoryMismatch(log: SessionLog, directories: string[]): string | undefined {
  const [original, current] = [log.folders[0], directories[0]];
  if (original === undefined || original === current) return undefined;
  return `This session started in ${original}, but its commands and relative paths will use ${current ?? 'your home folder'}. To work on its original files, resume it there.`;
}

function syncListingFile(log: SessionLog): SessionLog {
  log.subscribe((event) => {
    if (event.type !== 'title' && event !== log.getEventsByType('user')[0]) return;
    const path = join(getSessionDirectory(log.id), LISTING_FILE);
    try {
      writeFileSync(path, JSON.stringify({ title: getSessionTitle(log), folders: log.folders }), PRIVATE_FILE_OPTIONS);
    } catch {
      // `readListing` falls back to the transcript.
    }
  });
  return log;
}

export function createSession(folders: string[], { save = true } = {}): SessionLog {
  const day = new Date().toISOString().slice(0, 10).replaceAll('-', '');
  const id = `${day}-${hashWorkspaceDirectory(folders)}-${randomBytes(4).toString('hex')}`;
  return save
    ? syncListingFile(new SessionLog(id, folders, new LogFile(getSessionDirectory(id))))
    : new SessionLog(id, folders, undefined, createUnsavedOutputId());
}

export function createSubSession(parent: SessionLog, agent: string): SessionLog {
  const id = `${parent.id}/${agent}`;
  const log = new SessionLog(
    id,
    parent.folders,
    parent.file && new LogFile(getSessionDirectory(id)),
    `${parent.outputId}/${agent}`,
  );
  log.redactor = parent.redactor;
  return log;
}

/** Writes nothing to disk. With `save` false, later events are kept only in memory. */
export function openSession(id: string, { save = true } = {}): SessionLog {
  const directory = getSessionDirectory(id);
  if (!existsSync(join(directory, TRANSCRIPT_FILE)))
    throw new UserError('session_not_found', `There is no saved session "${id}". /resume lists the saved ones.`);
  const log = new SessionLog(id, [], new LogFile(directory), save ? id : createUnsavedOutputId());
  log.loadNewEvents();
  if (!save) log.file = undefined;
  return save ? syncListingFile(log) : log;
}

export interface SessionFile {
  id: string;
  updatedAt: number;
  bytes: number;
}

function listSessionIds(): string[] {
  const root = getStatePath('sessions');
  const entries = existsSync(root) ? readdirSync(root, { withFileTypes: true }) : [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
}

/** Returns a function that tests whether a session id belongs to the first of `folders`. */
function createWorkspaceFilter(folders: string[]): (id: string) => boolean {
  const infix = `-${hashWorkspaceDirectory(folders)}-`;
  return (id) => id.includes(infix);
}

function statTranscripts(ids: string[]): SessionFile[] {
  const root = getStatePath('sessions');
  return ids.flatMap((id) => {
    const stats = statSync(join(root, id, TRANSCRIPT_FILE), { throwIfNoEntry: false });
    return stats?.size ? [{ id, updatedAt: stats.mtimeMs, bytes: stats.size }] : [];
  });
}

/** Newest first. With `folders`, only the sessions that started in the first of them. */
export function listSessionFiles(folders?: string[]): SessionFile[] {
  const ids = listSessionIds();
  return statTranscripts(folders ? ids.filter(createWorkspaceFilter(folders)) : ids).sort(
    (a, b) => b.updatedAt - a.updatedAt,
  );
}

/** Whether a saved session started in a directory other than the first of `folders`. */
export function hasSessionsOutside(folders: string[]): boolean {
  const isInWorkspace = createWorkspaceFilter(folders);
  return listSessionIds().some((id) => !isInWorkspace(id) && statTranscripts([id]).length);
}

export function readListing(id: string): Pick<SessionListing, 'title' | 'folders' | 'isEmpty'> {
  try {
    return listingSchema.parse(JSON.parse(readFileSync(join(getSessionDirectory(id), LISTING_FILE), 'utf8')));
  } catch {
    try {
      const log = openSession(id);
      const isEmpty =
        !log.file?.damagedLineCount &&
        log.events.every(({ type }) => SETUP_EVENT_TYPES.has(type)) &&
        !existsSync(join(getSessionDirectory(id), DRAFT_FILE));
      return { title: getSessionTitle(log), folders: log.folders, isEmpty };
    } catch {
      return { title: 'A session that cannot be read', folders: [] };
    }
  }
}

export function listSessions(folders?: string[]): SessionListing[] {
  return listSessionFiles(folders)
    .map(({ id, updatedAt }) => ({ id, updatedAt, ...readListing(id) }))
    .filter(({ isEmpty }) => !isEmpty);
}

export function isSessionLocked(id: string): boolean {
  return isLocked(join(getSessionDirectory(id), 'lock'));
}

/** Removes the tool output of a run that was not saved. */
export function discardUnsavedOutput(log: SessionLog): void {
  rmSync(getToolResultsDirectory(log.outputId), { recursive: true, force: true });
}

/** Removes the session with its sub-agents, snapshots, spills and shell logs. Throws if the session is locked. */
export function deleteSession(id: string): void {
  const directory = getSessionDirectory(id);
  const unlock = new LogFile(directory).acquireLock();
  try {
    // Removed under the lock, so that no process can start a turn in a partly deleted session.
    rmSync(join(directory, TRANSCRIPT_FILE));
  } finally {
    unlock();
  }
  for (const path of [directory, getToolResultsDirectory(id)]) rmSync(path, { recursive: true, force: true });
  // The baseline is only a cache, and it may hold file versions that no other session needs.
  rmSync(getBaselineDirectory(id), { recursive: true, force: true });
}
