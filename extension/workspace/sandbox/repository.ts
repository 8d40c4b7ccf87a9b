import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isWithin, tryRealPath, tryStat } from '../../base/file-system';

export interface Repository {
  workTree: string;
  gitDirectory: string;
  /** Differs from `gitDirectory` in a linked worktree. */
  commonDirectory: string;
}

/** Resolves the path that `file` contains, relative to that file. */
function readPointerFile(file: string): string | undefined {
  if (!tryStat(file)?.isFile()) return undefined;
  return tryRealPath(
    resolve(
      dirname(file),
      readFileSync(file, 'utf8')
        .replace(/^gitdir: /, '')
        .trim(),
    ),
  );
}

/** Returns the repository that contains `directory`, unless its work tree contains `home`. */
export function findRepository(directory: string, home: string): Repository | undefined {
  for (let workTree = directory; !isWithin(workTree, home); workTree = dirname(workTree)) {
    const dotGit = join(workTree, '.git');
    const gitDirectory = readPointerFile(dotGit) ?? tryRealPath(dotGit);
    if (!gitDirectory || !existsSync(join(gitDirectory, 'HEAD'))) continue;
    const commonDirectory = readPointerFile(join(gitDirectory, 'commondir')) ?? gitDirectory;
    // The directories become readable, so a `.git` that a command planted must not be able to name another repository.
    const isOwnDirectory =
      isWithin(gitDirectory.split('/.git/modules/')[0] ?? '', dotGit) ||
      readPointerFile(join(gitDirectory, 'gitdir')) === dotGit;
    return isOwnDirectory && isWithin(commonDirectory, gitDirectory) && existsSync(join(commonDirectory, 'objects'))
      ? { workTree, gitDirectory, commonDirectory }
      : undefined;
  }
  return undefined;
}
