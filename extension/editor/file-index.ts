import { posix } from 'node:path';
import type { Snapshot } from 'fuzzysort';
import { toWorkspacePath } from '../base/workspace-path';
import { listWorkspaceFiles } from '../tools/files/file-walk';
import type { Workspace } from '../workspace/types';

/** Time to live of a file listing: long enough for the keystrokes of one mention. */
const INDEX_TTL_MS = 3000;
/**
 * Up to this many files a query waits for the refreshed index. Above it, the stale index is used during the refresh.
 */
const MAX_BLOCKING_REFRESH_FILES = 10_000;

interface Index {
  files: string[];
  /** Files and directories in order of depth. A directory ends in a slash. */
  paths: string[];
  snapshot: Snapshot;
}

let cache: { folders: string; startedAt: number; latest: Promise<Index>; ready?: Index } | undefined;

function addParentDirectories(files: string[]): string[] {
  const directories = new Set<string>();
  for (const file of files) {
    for (
      let parent = posix.dirname(file);
      !/^\.*\/?$/.test(parent) && !directories.has(`${parent}/`);
      parent = posix.dirname(parent)
    ) {
      directories.add(`${parent}/`);
    }
  }
  const byDepth: string[][] = [];
  for (const path of [...directories, ...files]) (byDepth[path.slice(0, -1).split('/').length] ??= []).push(path);
  return byDepth.flat();
}

async function buildIndex(workspace: Workspace, previous: Index | undefined): Promise<Index> {
  const [files, fuzzysort] = await Promise.all([listWorkspaceFiles(workspace), import('fuzzysort')]);
  if (previous?.files.length === files.length && files.every((file, position) => file === previous.files[position]))
    return previous;
  const paths = addParentDirectories(files.map((file) => toWorkspacePath(workspace, file)));
  return { files, paths, snapshot: fuzzysort.snapshot(paths) };
}

async function getIndex(workspace: Workspace): Promise<Index> {
  const folders = workspace.folders.join('\n');
  if (cache?.folders !== folders) cache = undefined;
  if (!cache || Date.now() - cache.startedAt > INDEX_TTL_MS) {
    const next = { folders, startedAt: Infinity, latest: buildIndex(workspace, cache?.ready), ready: cache?.ready };
    cache = next;
    next.latest.then(
      (ready) => Object.assign(next, { ready, startedAt: Date.now() }),
      () => (cache = undefined),
    );
  }
  return cache.ready && cache.ready.files.length > MAX_BLOCKING_REFRESH_FILES ? cache.ready : cache.latest;
}

/** Returns the `limit` workspace paths that best match `query`. */
export async function searchPaths(workspace: Workspace, query: string, limit: number): Promise<string[]> {
  if (workspace.folders.length === 0) return [];
  const { paths, snapshot } = await getIndex(workspace);
  if (!query) return paths.slice(0, limit);
  const { go } = await import('fuzzysort');
  return go(query, snapshot, { limit, threshold: 0 }).map(({ target }) => target);
}
