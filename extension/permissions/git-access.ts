// Asks git which files' content a git command would print.
import { execFile } from 'node:child_process';
import { resolve } from 'node:path';
import { createHelperEnvironment } from '../workspace/helper-environment';
import { createWordSet } from './command-scan';

const GIT_TIMEOUT_MS = 5000;
const MAX_GIT_OUTPUT_BYTES = 20_000_000;
/** The query runs before approval, so it must not start a program that a planted repository configures. */
const QUERY_OPTIONS = ['-c', 'core.fsmonitor=false', '-c', 'safe.bareRepository=explicit', '--no-optional-locks'];
const NAME_OPTIONS = ['--name-only', '-z', '--no-renames', '--no-relative', '--no-ext-diff', '--no-textconv'];

const PATCH_OPTION =
  /^-[a-zA-Z]*[puUcL]|^--(?:patch|unified|cc|dd|word-diff|color-words|binary|check|remerge|diff-merges)/;
const SUMMARY_OPTION = /^(?:-s|--(?:no-patch|quiet|raw|name-only|name-status|(?:short|num|dir)?stat(?:=.*)?))$/;
/** Options that must not reach the query: they write a file, start a program or conflict with `--name-only`. */
const DROPPED_OPTION = /^--(?:ou|ext|help|show-sig|graph|check|line-prefix|oneline|format|pretty)/;
const OPAQUE_SUBCOMMANDS = createWordSet(
  'archive bundle cat-file diff-files diff-index diff-tree difftool fast-export format-patch merge-tree range-diff whatchanged',
);

/** Splits the arguments of `git` at the subcommand. `directory` is the combined value of the `-C` options. */
export function parseGitArguments(words: string[]): { directory: string[]; subcommand: string; args: string[] } {
  const directory: string[] = [];
  let index = 0;
  for (; words[index]?.startsWith('-'); index++) {
    if (words[index] === '-C') directory.push(words[++index] ?? '');
    else if (/^(?:-c|--git-dir|--work-tree|--namespace)$/.test(words[index] ?? '')) index++;
  }
  return { directory, subcommand: words[index] ?? '', args: words.slice(index + 1) };
}

/** Resolves to '' if git reports an error, as the command itself then would. Rejects on a timeout or excess output. */
function queryGit(cwd: string, args: string[]): Promise<string> {
  const options = { cwd, env: createHelperEnvironment(), timeout: GIT_TIMEOUT_MS, maxBuffer: MAX_GIT_OUTPUT_BYTES };
  return new Promise((resolveOutput, reject) => {
    execFile('git', [...QUERY_OPTIONS, ...args], { ...options, windowsHide: true }, (error, output) =>
      error && (error.killed || error instanceof RangeError) ? reject(error) : resolveOutput(output),
    ).stdin?.end();
  });
}

function printsPatch(subcommand: string, args: string[]): boolean {
  if (args.some((word) => PATCH_OPTION.test(word))) return true;
  return subcommand !== 'log' && !args.some((word) => SUMMARY_OPTION.test(word));
}

async function listPrintedNames(subcommand: string, args: string[], cwd: string): Promise<string[] | undefined> {
  const listNames = async (query: string[]): Promise<string[]> => (await queryGit(cwd, query)).split(/[\0\n]/);
  if (subcommand === 'grep')
    return listNames([
      'ls-files',
      '-z',
      '--full-name',
      ...(args.some((word) => /^--(?:untr|no-ind)/.test(word)) ? ['-co'] : []),
    ]);
  if (/^(?:status|commit)$/.test(subcommand) && args.some((word) => /^-[a-z]*v|^--verb/.test(word)))
    return listNames(['diff', ...NAME_OPTIONS, 'HEAD']);
  if (
    /^(?:stash|reflog|add|checkout|reset|restore)$/.test(subcommand) &&
    args.some((word) => /^-p$|^--patch/.test(word))
  )
    return undefined;
  if (subcommand === 'blame' || subcommand === 'annotate') return args.filter((word) => !word.startsWith('-'));
  if (OPAQUE_SUBCOMMANDS.has(subcommand)) return undefined;
  if (!/^(?:diff|show|log)$/.test(subcommand)) return [];
  // A blob that is named by its hash has no path to check.
  for (const hash of args.filter((word) => /^[\da-f]{4,64}(?:\^\{\w*\})?$/i.test(word)))
    if ((await queryGit(cwd, ['cat-file', '-t', hash])).trim() === 'blob') return undefined;
  const objectPaths = args.flatMap(
    (word) => /^-L.*:(.+)|^[^-:][^:]*:(.+)|^:(?:\d:)?(.+)/.exec(word)?.slice(1).filter(Boolean) ?? [],
  );
  const isOnlyObjects = subcommand === 'show' && args.length > 0 && args.every((word) => /^[^-]*:/.test(word));
  if (isOnlyObjects || !printsPatch(subcommand, args) || args.some((word) => word.startsWith('-L'))) return objectPaths;
  const selectors = args.filter((word) => !DROPPED_OPTION.test(word) && !SUMMARY_OPTION.test(word));
  const format = subcommand === 'diff' ? [] : ['--format='];
  return [...objectPaths, ...(await listNames([subcommand, ...NAME_OPTIONS, ...format, ...selectors]))];
}

/**
 * Returns the absolute paths whose content the git command prints, or `undefined` if they cannot be determined.
 * `mayChangeIndex`: an earlier command in the line may stage or commit files, so uncommitted files are included.
 */
export async function listGitPaths(
  words: string[],
  cwd: string,
  mayChangeIndex: boolean,
): Promise<string[] | undefined> {
  const { subcommand, args, directory } = parseGitArguments(words);
  const gitDirectory = resolve(cwd, ...directory);
  try {
    const names = await listPrintedNames(subcommand, args, gitDirectory);
    if (!names?.length) return names;
    const root = (await queryGit(gitDirectory, ['rev-parse', '--show-toplevel'])).trim();
    // Outside a repository, or with --no-index, `git diff` compares directory trees.
    if (subcommand === 'diff' && (!root || args.includes('--no-index'))) return undefined;
    if (words.some((word) => /^--(?:git-dir|work-tree|submodule=diff|recurse-sub)/.test(word))) return undefined;
    if (mayChangeIndex && root)
      names.push(...(await queryGit(root, ['ls-files', '-zmo', '--exclude-standard'])).split('\0'));
    return [...new Set(names)].filter(Boolean).map((name) => resolve(root || gitDirectory, name));
  } catch {
    return undefined;
  }
}
