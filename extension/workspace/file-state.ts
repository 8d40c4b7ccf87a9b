// Reads and writes what a checkpoint records of a path: its bytes and mode. Symlinks are never followed.
import fs, { chmodSync, constants, lstatSync, mkdirSync, readFileSync, readlinkSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { getErrorCode, UserError } from '../base/errors';
import { writeToDisk } from './write-to-disk';

/** Twice the size of the largest file that a tool edits, so that undo can read a file that has grown since. */
const MAX_STATE_BYTES = 40_000_000;
const PERMISSION_BITS = 0o7777;

export interface FileState {
  /** For a symlink, its target. */
  content: Buffer;
  /** Absent if a new file takes the default mode. */
  mode?: number;
}

export function isSymlinkMode(mode = 0): boolean {
  return (mode & constants.S_IFMT) === constants.S_IFLNK;
}

/** Returns `undefined` if `path` does not exist, also if an ancestor is a file. */
export function lstatIfExists(path: string): fs.Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (getErrorCode(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

export function readFileState(path: string, stats = lstatIfExists(path)): FileState | undefined {
  if (!stats) return undefined;
  if (stats.isSymbolicLink()) return { content: readlinkSync(path, 'buffer'), mode: stats.mode };
  if (!stats.isFile()) throw new UserError('unsupported_file_type', 'It is no longer a regular file.');
  if (stats.size > MAX_STATE_BYTES)
    throw new UserError('file_too_large', `It is now larger than ${MAX_STATE_BYTES / 1e6} MB.`);
  return { content: readFileSync(path), mode: stats.mode };
}

/** Throws if `directory` contains anything but empty directories. */
function removeEmptyTree(directory: string): void {
  for (const entry of fs.readdirSync(directory, { withFileTypes: true }))
    if (entry.isDirectory()) removeEmptyTree(join(directory, entry.name));
  fs.rmdirSync(directory);
}

/** Replaces `current` with `target`. `undefined` means that there is no file. */
export function writeFileState(path: string, current: FileState | undefined, target: FileState | undefined): void {
  if (!target) return writeToDisk(path, current?.content, null);
  if (!current && lstatIfExists(path)?.isDirectory()) removeEmptyTree(path);
  if (isSymlinkMode(target.mode)) {
    mkdirSync(dirname(path), { recursive: true });
    rmSync(path, { force: true });
    return fs.symlinkSync(target.content, path);
  }
  const existing = isSymlinkMode(current?.mode) ? void rmSync(path) : current;
  let mode = existing?.mode;
  if (!existing?.content.equals(target.content)) {
    if (mode !== undefined && !(mode & constants.S_IWUSR))
      chmodSync(path, (mode |= constants.S_IWUSR) & PERMISSION_BITS);
    writeToDisk(path, existing?.content, target.content);
  }
  if (target.mode !== undefined && target.mode !== mode) chmodSync(path, target.mode & PERMISSION_BITS);
}

/** Removes the ancestors of `path` up to and including `topDirectory`, while they are empty. */
export function removeEmptyAncestors(path: string, topDirectory: string): void {
  for (let directory = dirname(path); directory.length >= topDirectory.length; directory = dirname(directory)) {
    try {
      fs.rmdirSync(directory);
    } catch {
      return;
    }
  }
}
