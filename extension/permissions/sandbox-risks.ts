// What the sandbox cannot prevent, so that a sandboxed command still needs approval for it.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { isWithin } from '../base/file-system';
import { createPathShortener, isSecretPath, resolveAndClassifyPath, resolveRealPath } from '../workspace/paths';
import type { Workspace } from '../workspace/types';
import { expandPath } from './command-access';
import { getProgramName, scanCommandLine } from './command-scan';
import { listGitPaths, parseGitArguments } from './git-access';
import { type CommandPermission, UNKNOWN_TEXT } from './types';

/** Returns a file at or under `paths` that a checkpoint would not restore. `includeIgnored` also counts ignored files. */
export type UncoveredPathFinder = (
  paths: string[],
  options: { includeIgnored: boolean },
) => Promise<string | undefined>;

const TEMPORARY_PATH = /\$\(mktemp(?: +-[dqut]+)*(?: +-t +[\w.-]+)?\)|\$TMPDIR\b|\$\{TMPDIR(?::-\/tmp)?\}/g;

/** Returns a warning if git would print a secret file, whose committed content the sandbox cannot hide. */
export async function findSecretInGit(
  permission: CommandPermission,
  workspace: Workspace,
): Promise<string | undefined> {
  if (!/\bgit\b/.test(permission.command)) return undefined;
  const shortenPath = createPathShortener(workspace);
  for (const { words, directories } of await scanCommandLine(permission)) {
    for (const directory of getProgramName(words[0]) === 'git' ? directories : []) {
      // If the printed files cannot be determined, any tracked file may be among them.
      const paths =
        (await listGitPaths(words.slice(1), directory, false)) ?? (await listGitPaths(['grep'], directory, false));
      const secretPath = paths?.map(shortenPath).find(isSecretPath);
      if (secretPath) return `This may print ${secretPath}, which may hold secrets.`;
    }
  }
  return undefined;
}

/** Returns a warning if `git clean` or a recursive `rm` would delete a file that undo cannot restore. */
export async function findIrreversibleDeletion(
  permission: CommandPermission,
  workspace: Workspace,
  findUncoveredPath: UncoveredPathFinder,
): Promise<string | undefined> {
  if (!/\b(?:rm|clean)\b/.test(permission.command)) return undefined;
  const command = permission.command.replace(TEMPORARY_PATH, '/var/tmp/sandbox');
  for (const { words, directories } of await scanCommandLine({ ...permission, command })) {
    const program = getProgramName(words[0]);
    const git = program === 'git' ? parseGitArguments(words.slice(1)) : undefined;
    const args = git?.args ?? words.slice(1);
    const hasOption = (pattern: RegExp): boolean => args.some((word) => pattern.test(word));
    const isDeletion = git
      ? git.subcommand === 'clean' && !hasOption(/^-[dfqxX]*n|^--dry/)
      : program === 'rm' && hasOption(/^-[a-zA-Z]*[rR]|^--r/);
    if (!isDeletion) continue;
    const operands = args.filter(
      (word, index) => !word.startsWith('-') && !/^(?:-e|--exclude)$/.test(args[index - 1] ?? ''),
    );
    // An operand that is known only at run time, or a pathspec pattern, may match anything in the directory.
    const isUnbounded = (word: string): boolean => word.startsWith(UNKNOWN_TEXT) || (!!git && /^:|[*?[]/.test(word));
    const targets = git && !operands.length ? ['.'] : operands.map((word) => (isUnbounded(word) ? '.' : word));
    const paths: string[] = [];
    for (const directory of directories)
      for (const target of targets)
        paths.push(...(await expandPath(target, resolve(directory, ...(git?.directory ?? [])))));
    // Deleting an ancestor of a workspace folder deletes that folder's content.
    const workspacePaths = paths.filter(existsSync).flatMap((namedPath) => {
      const { path, inside } = resolveAndClassifyPath(workspace, namedPath);
      return inside ? [path] : workspace.folders.map(resolveRealPath).filter((folder) => isWithin(path, folder));
    });
    const includeIgnored = !git || hasOption(/^-[dfq]*[xX]/);
    const uncoveredPath = workspacePaths.length > 0 && (await findUncoveredPath(workspacePaths, { includeIgnored }));
    if (uncoveredPath)
      return `This may delete ${createPathShortener(workspace)(uncoveredPath)}, which undo cannot restore.`;
  }
  return undefined;
}
