// A contender creates a claim file named after its process, then lists the directory, and holds the lock only if no
// other running process has a claim. Of two contenders, at least the later one sees the other. A claim's name is never
// reused, so removing a stale claim cannot remove a live one, which is the race in replacing a single lock file.
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { PRIVATE_FILE_OPTIONS } from '../base/directories';
import { getErrorCode, UserError } from '../base/errors';
import { getProcessIdentity, isProcessRunning, isRunningSince } from '../base/process-identity';

const MAX_ATTEMPTS = 50;
const MAX_BACKOFF_MS = 20;

function createLockedError(pid: number): UserError {
  return new UserError(
    'session_locked',
    `This session is working in another window (process ${pid}). Wait for it to finish, or start another with /new.`,
  );
}

function readOwner(path: string): { pid: number; lockedAt: number } | undefined {
  try {
    return { lockedAt: statSync(path).mtimeMs, pid: Number(readFileSync(path, 'utf8')) };
  } catch (error) {
    if (getErrorCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** Returns the process identities that have a claim on `path` among the directory entries `names`. */
function listClaims(path: string, names: string[]): string[] {
  const prefix = `${basename(path)}-`;
  return names.filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length));
}

/** Whether a running process has a claim on `path`. */
export function isLocked(path: string): boolean {
  return existsSync(path) && listClaims(path, readdirSync(dirname(path))).some(isProcessRunning);
}

/** With this process's claim in place, takes the lock, or returns the id of a process that holds or contends for it. */
function resolveClaims(path: string): number | undefined {
  const names = readdirSync(dirname(path));
  const identities = listClaims(path, names).filter((identity) => identity !== getProcessIdentity());
  const contender = identities.find(isProcessRunning);
  if (contender) return parseInt(contender);
  // An earlier release that shares this directory writes the owner file and no claim.
  const owner = !identities.length && names.includes(basename(path)) ? readOwner(path) : undefined;
  if (owner && owner.pid !== process.pid && isRunningSince(owner.pid, owner.lockedAt)) return owner.pid;

  writeFileSync(path, String(process.pid), PRIVATE_FILE_OPTIONS);
  for (const identity of identities) rmSync(`${path}-${identity}`, { force: true });
  return undefined;
}

/**
 * Acquires the lock, writes the process id to `path`, and returns the release function. The lock of a crashed process is free at once,
 * whereas one that expires by age would make the user wait.
 */
export function acquireLock(path: string): () => void {
  const claimPath = `${path}-${getProcessIdentity()}`;
  for (let attempt = 1; ; attempt++) {
    try {
      writeFileSync(claimPath, '', { ...PRIVATE_FILE_OPTIONS, flag: 'wx' });
    } catch (error) {
      throw getErrorCode(error) === 'EEXIST' ? createLockedError(process.pid) : error;
    }
    let contenderPid: number | undefined = process.pid;
    try {
      contenderPid = resolveClaims(path);
    } finally {
      if (contenderPid !== undefined) rmSync(claimPath, { force: true });
    }
    if (contenderPid === undefined) {
      return () => {
        for (const file of [path, claimPath]) rmSync(file, { force: true });
      };
    }
    if (readOwner(path)?.pid === contenderPid || attempt === MAX_ATTEMPTS) throw createLockedError(contenderPid);
    // Simultaneous contenders may all withdraw; a random delay lets one of them win the next attempt.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Math.random() * MAX_BACKOFF_MS);
  }
}
