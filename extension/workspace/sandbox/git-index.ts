// git would report a tracked file that the sandbox hides as changed, and `git diff` would print its committed content.
// The sandbox therefore gets a copy of the index in which such files are marked as unchanged.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { cp, mkdir, rename, writeFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { isWithin, tryStat } from '../../base/file-system';
import { isReadable, isWritable } from './path-sets';
import type { SandboxPolicy } from './types';

/** Runs git in `workTree` with `indexPath` as its index. Only `controlDirectory` is writable. */
export type GitRunner = (workTree: string, indexPath: string, args: string[]) => Promise<string>;

let copyCount = 0;

/** Returns `[copy, index]` for each repository that tracks a hidden path. A copy is reused until its inputs change. */
export async function createIndexCopies(policy: SandboxPolicy, runGit: GitRunner): Promise<[string, string][]> {
  const copies: [string, string][] = [];
  for (const { workTree, gitDirectory } of policy.repositories) {
    const indexPath = join(gitDirectory, 'index');
    const stats = tryStat(indexPath);
    if (!stats || !isReadable(policy, indexPath) || isWritable(policy, indexPath)) continue;
    const names = policy.hiddenPaths
      .filter((path) => isWithin(workTree, path))
      .map((path) => relative(workTree, path) || '.');
    const key = createHash('sha256')
      .update(JSON.stringify([indexPath, stats.ino, stats.ctimeMs, names]))
      .digest('hex');
    const copyPath = join(policy.controlDirectory, 'indexes', key);
    if (!existsSync(copyPath)) {
      await mkdir(join(copyPath, '..'), { recursive: true });
      const draftPath = `${copyPath}.${++copyCount}`;
      const trackedNames = (await runGit(workTree, indexPath, ['ls-files', '-z', '--', ...names]))
        .split('\0')
        .slice(0, -1);
      if (trackedNames.length) {
        // git compares the index's own timestamp with those of its entries.
        await cp(indexPath, draftPath, { preserveTimestamps: true });
        await runGit(workTree, draftPath, ['update-index', '--assume-unchanged', '--', ...trackedNames]);
      } else await writeFile(draftPath, '');
      await rename(draftPath, copyPath);
    }
    if (tryStat(copyPath)?.size) copies.push([copyPath, indexPath]);
  }
  return copies;
}
