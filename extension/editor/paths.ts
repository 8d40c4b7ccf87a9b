import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, resolve } from 'node:path';
import { findLookalikePath } from '../workspace/name-lookup';
import type { Workspace } from '../workspace/types';

/** Resolves `path` against each workspace folder, and returns the first match that exists. */
export function findExistingPath({ folders }: Workspace, path: string): string | undefined {
  const expandedPath = path.replace(/^~(?=[\\/])/, homedir);
  // Even a `stat` of a UNC path authenticates to its server on Windows.
  if (/^[\\/]{2}/.test(expandedPath) && !folders.some((folder) => resolve(expandedPath).startsWith(folder)))
    return undefined;
  const candidates = isAbsolute(expandedPath)
    ? [resolve(expandedPath)]
    : folders.map((folder) => resolve(folder, expandedPath));
  return [...candidates, ...candidates.map(findLookalikePath)].find((candidate) => existsSync(candidate));
}
