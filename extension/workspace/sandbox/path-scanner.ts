// Mounts cannot match patterns, so the secret, protected and denied paths are listed before each command.
import { accessSync, constants, type Dirent, readdirSync } from 'node:fs';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { UserError } from '../../base/errors';
import { tryStat } from '../../base/file-system';
import { isProtectedPath, isSecretPath } from '../paths';
import type { DeniedPaths } from './types';

const MAX_DIRECTORY_COUNT = 100_000;
const DIRECTORIES_PER_YIELD = 1000;
/** Timestamps are coarse, so a directory that changed this recently may change again without a new one. */
const TIMESTAMP_RESOLUTION_MS = 2000;
/** Installed packages hold public certificates and test keys that they must be able to read. */
const UNSCANNED_NAMES = new Set(['.git', 'node_modules', 'site-packages', '__pycache__']);

export interface ScanResult {
  hiddenPaths: string[];
  /** Protected by name. Symlinks are not resolved. */
  protectedPaths: string[];
  editDeniedPaths: string[];
  /** Unprotected directories inside a protected one. */
  exemptPaths: string[];
  socketPaths: string[];
}

interface Listing {
  changeTime: number;
  subdirectories: string[];
  matches: [list: keyof ScanResult, path: string][];
}

function listEntries(directory: string): Dirent[] | undefined {
  try {
    accessSync(directory, constants.X_OK);
    return readdirSync(directory, { withFileTypes: true });
  } catch {
    return undefined;
  }
}

function classifyEntries(root: string, directory: string, denied: DeniedPaths): Omit<Listing, 'changeTime'> {
  const listing: Omit<Listing, 'changeTime'> = { subdirectories: [], matches: [] };
  const isParentProtected = isProtectedPath(`${directory.slice(root.length)}/`);
  const isParentEditDenied = directory !== root && denied.isEditDenied(directory);
  const entries = listEntries(directory);
  // A command could restore the permissions of an inaccessible directory and then read the secret files in it.
  if (!entries && tryStat(directory)?.isDirectory()) listing.matches.push(['hiddenPaths', directory]);
  for (const entry of entries ?? []) {
    const path = `${directory}/${entry.name}`;
    const relativePath = path.slice(root.length) + (entry.isDirectory() ? '/' : '');
    if (isSecretPath(relativePath) || denied.isReadDenied(path)) {
      listing.matches.push(['hiddenPaths', path]);
      continue;
    }
    if (isProtectedPath(relativePath) !== isParentProtected)
      listing.matches.push([isParentProtected ? 'exemptPaths' : 'protectedPaths', path]);
    if (!isParentEditDenied && denied.isEditDenied(path)) listing.matches.push(['editDeniedPaths', path]);
    if (entry.isSocket()) listing.matches.push(['socketPaths', path]);
    if (entry.isDirectory() && !UNSCANNED_NAMES.has(entry.name)) listing.subdirectories.push(path);
  }
  return listing;
}

/** Lists a directory again only if its change time differs, so a repeated scan costs one `stat` per directory. */
export class PathScanner {
  private readonly listingsByRoot = new Map<string, Map<string, Listing>>();
  private rulesKey = '';

  /** Scans each root down to its maximum depth, where 1 covers the root's own entries. */
  async scanRoots(maxDepths: Map<string, number>, denied: DeniedPaths): Promise<ScanResult> {
    if (denied.cacheKey !== this.rulesKey) this.listingsByRoot.clear();
    this.rulesKey = denied.cacheKey;
    const result: ScanResult = {
      hiddenPaths: [],
      protectedPaths: [],
      editDeniedPaths: [],
      exemptPaths: [],
      socketPaths: [],
    };
    for (const [root, maxDepth] of maxDepths) {
      const previousListings = this.listingsByRoot.get(root);
      const listings = new Map<string, Listing>();
      const queue: [directory: string, depth: number][] = [[root, 1]];
      for (const [directory, depth] of queue) {
        const changeTime = tryStat(directory)?.ctimeMs ?? NaN;
        let listing = previousListings?.get(directory);
        if (listing?.changeTime !== changeTime) {
          const isStable = Date.now() - changeTime > TIMESTAMP_RESOLUTION_MS;
          listing = { changeTime: isStable ? changeTime : NaN, ...classifyEntries(root, directory, denied) };
        }
        listings.set(directory, listing);
        for (const [list, path] of listing.matches) result[list].push(path);
        if (depth < maxDepth) for (const path of listing.subdirectories) queue.push([path, depth + 1]);
        if (queue.length > MAX_DIRECTORY_COUNT)
          throw new UserError(
            'workspace_too_large',
            `${root} has over ${MAX_DIRECTORY_COUNT} directories to check for secret files`,
          );
        if (listings.size % DIRECTORIES_PER_YIELD === 0) await yieldToEventLoop();
      }
      if (denied.cacheKey === this.rulesKey) this.listingsByRoot.set(root, listings);
    }
    return result;
  }
}
