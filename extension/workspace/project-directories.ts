import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { tryStat } from '../base/file-system';

/** A submodule's `.git` file points into `modules` of its superproject; a linked worktree's points into `worktrees`. */
function isSubmodulePointer(path: string): boolean {
  try {
    const target = readFileSync(path, 'utf8').trim();
    return /[\\/]modules[\\/]/.test(target) && !/[\\/]worktrees[\\/][^\\/]+$/.test(target);
  } catch {
    return false;
  }
}

/**
 * Lists the directories from the repository root down to `directory`, or only `directory` outside a repository. A
 * submodule starts at its superproject's root. The home directory and another user's repository are never roots.
 */
export function listProjectDirectories(directory: string): string[] {
  const ownerId = tryStat(directory)?.uid;
  const ancestors: string[] = [];
  let result = [directory];
  for (let current = directory; current !== homedir() && current !== dirname(current); current = dirname(current)) {
    ancestors.unshift(current);
    const dotGit = join(current, '.git');
    const stats = tryStat(dotGit);
    if (!stats) continue;
    if (stats.uid !== ownerId) break;
    result = [...ancestors];
    if (!stats.isFile() || !isSubmodulePointer(dotGit)) break;
  }
  return result;
}
