import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { tryReadDirectory } from '../base/file-system';

/** Maps names that look alike to one key: Unicode spaces, normalisation forms, quotes, dashes and invisible marks. */
function foldName(name: string): string {
  return name
    .normalize('NFKC')
    .replace(/\p{Cf}/gu, '')
    .replace(/\p{Zs}/gu, ' ')
    .replace(/\p{Pd}/gu, '-')
    .replace(/[‘’ʼ]/g, "'")
    .replace(/[“”]/g, '"');
}

/**
 * Returns the absolute `path` if it exists, else the one existing path that looks the same, else `path`. Models and
 * users cannot reproduce characters such as the U+202F in the name of a macOS screenshot.
 */
export function findLookalikePath(path: string): string {
  if (existsSync(path) || dirname(path) === path) return path;
  const directory = findLookalikePath(dirname(path));
  const key = foldName(basename(path));
  const matches = tryReadDirectory(directory).filter((name) => foldName(name) === key);
  return matches.length === 1 ? join(directory, matches[0] as string) : path;
}
