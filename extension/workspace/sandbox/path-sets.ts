import { isWithin } from '../../base/file-system';
import type { SandboxPolicy } from './types';

/** Returns the length of the longest of `directories` that contains `path`, or 0. */
function getMatchLength(directories: string[], path: string): number {
  return directories.reduce((length, entry) => (isWithin(entry, path) ? Math.max(length, entry.length) : length), 0);
}

export function isWritable({ writablePaths, protectedPaths }: SandboxPolicy, path: string): boolean {
  return getMatchLength(writablePaths, path) > getMatchLength(protectedPaths, path);
}

export function isReadable({ readablePaths, writablePaths, hiddenPaths }: SandboxPolicy, path: string): boolean {
  return getMatchLength([...readablePaths, ...writablePaths], path) > getMatchLength(hiddenPaths, path);
}
