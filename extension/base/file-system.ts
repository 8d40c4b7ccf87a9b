// File system and path helpers. For the `try` functions, a missing or inaccessible path is an ordinary result.
import {
  closeSync,
  existsSync,
  lstatSync,
  openSync,
  readdirSync,
  readSync,
  realpathSync,
  type Stats,
  statSync,
} from 'node:fs';
import { dirname, sep } from 'node:path';

/** Returns the stats of `path`, or undefined if it is missing or inaccessible. */
export function tryStat(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Like `tryStat`, without following a symlink at `path`. */
export function tryLstat(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Returns `undefined` if `path` is missing or inaccessible. */
export function tryRealPath(path: string): string | undefined {
  try {
    // Most candidates are missing, and the check is much cheaper than an exception.
    return existsSync(path) ? realpathSync.native(path) : undefined;
  } catch {
    return undefined;
  }
}

/** Returns the names in `directory`, or none if it is missing or inaccessible. */
export function tryReadDirectory(directory: string): string[] {
  try {
    return readdirSync(directory);
  } catch {
    return [];
  }
}

/** Whether the normalised absolute `path` is `directory` or below it. */
export function isWithin(directory: string, path: string): boolean {
  return path === directory || path.startsWith(directory.endsWith(sep) ? directory : directory + sep);
}

/** Lists the ancestors of `path`, innermost first. */
export function listAncestors(path: string): string[] {
  return dirname(path) === path ? [] : [dirname(path), ...listAncestors(dirname(path))];
}

/** Reads up to `length` bytes at offset `start`.  */
export function readByteRange(path: string, start: number, length: number): Buffer {
  const descriptor = openSync(path, 'r');
  try {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, length, start));
  } finally {
    closeSync(descriptor);
  }
}
