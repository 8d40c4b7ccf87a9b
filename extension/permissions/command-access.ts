// Determines which files the commands of a line read and write, as far as their arguments show.
import { isAbsolute, join, parse, resolve, sep } from 'node:path';
import { tryReadDirectory, tryRealPath, tryStat } from '../base/file-system';
import type { Workspace } from '../workspace/types';
import { createWordSet, getProgramName, type Invocation } from './command-scan';
import { listGitPaths, parseGitArguments } from './git-access';
import { ALL_FILES_OPTIONS, parseSearchArguments, planSearchWalk, walkDirectory } from './search-access';
import { UNKNOWN_TEXT } from './types';

/** All paths are absolute. */
export interface FileAccess {
  /** Paths that an argument may name. They need not exist, and may be symlinks. */
  namedPaths: string[];
  /** Files that are read through a directory or from git, with symlinks resolved if the program follows them. */
  indirectPaths: string[];
  writtenPaths: string[];
  /** Working directories of the commands that print files which cannot be determined. */
  unresolvedDirectories: string[];
}

const MAX_GLOB_MATCHES = 20_000;
const MAX_PATH_CHARS = 1000;

/** Programs whose arguments are only text. */
const TEXT_PROGRAMS = createWordSet('echo printf tr basename dirname');
const FILE_PRINTERS = createWordSet(
  'awk base32 base64 bat cat cmp column comm cut dd diff egrep expand fgrep fmt fold grep head hexdump iconv join jq less ' +
    'more nl od paste pr rev rg sed sort strings tac tail uniq xxd yq zcat Get-Content Select-String',
);
/** Programs that read every file under a directory operand. */
const TREE_READERS = createWordSet('7z ack ag cp diff mv rsync scp tar zip');
const WRITERS = createWordSet(
  'chmod chown dd mkdir mv patch rm rmdir shred tee touch truncate unlink Remove-Item Set-Content Out-File',
);
/** Programs that write only their last operand. */
const COPIERS = createWordSet('cp install ln rsync');

const resolveIfPossible = (path: string): string => tryRealPath(path) ?? resolve(path);

function expandBraces(word: string): string[] {
  const [, before = '', list, after = ''] = /^(.*?)\{([^{}]*,[^{}]*)\}(.*)$/.exec(word) ?? [];
  if (!list) return [word];
  const endings = expandBraces(after).slice(0, MAX_PATH_CHARS);
  return list.split(',').flatMap((item) => endings.map((ending) => before + item + ending));
}

/** Returns the paths that `word` names from `cwd`, after brace and glob expansion. */
export async function expandPath(word: string, cwd: string): Promise<string[]> {
  if (!word || word.length > MAX_PATH_CHARS || word.startsWith(UNKNOWN_TEXT)) return [];
  // On Windows, accessing a network path sends the user's credentials to its host.
  if (sep === '\\' && /^[\\/]{2}/.test(word)) return [];
  const paths: string[] = [];
  for (const pattern of expandBraces(word.replaceAll(UNKNOWN_TEXT, '*'))) {
    // The kernel resolves a symlink before a following `..`, which `resolve` does not.
    paths.push(resolve(cwd, pattern), resolveIfPossible(isAbsolute(pattern) ? pattern : cwd + sep + pattern));
    if (!/[*?[]/.test(pattern)) continue;
    const { default: picomatch } = await import('picomatch');
    const { root } = parse(pattern);
    let matches = [root || cwd];
    for (const segment of pattern.slice(root.length).split('/').filter(Boolean)) {
      const isMatch = /[*?[]/.test(segment) && picomatch(segment, { nonegate: true, posix: true });
      matches = matches
        .flatMap((parent) =>
          (isMatch ? tryReadDirectory(parent).filter((name) => isMatch(name)) : [segment]).map((name) =>
            join(resolveIfPossible(parent), name),
          ),
        )
        .slice(0, MAX_GLOB_MATCHES);
    }
    paths.push(...matches);
  }
  return [...new Set(paths)];
}

/** Returns the arguments, and the paths embedded as in `--file=x`, `-fx`, `@x`, `HEAD:x` or `open('x')`. */
function listPathWords(program: string, args: string[]): string[] {
  if (TEXT_PROGRAMS.has(program)) return [];
  if (program === 'grep' || program === 'rg') {
    const { options, operands } = parseSearchArguments(program, args);
    return [...operands, ...options.flatMap(([name, value]) => (/^-f$|^--file$/.test(name) && value ? [value] : []))];
  }
  return args.flatMap((word, index) => {
    const previous = args[index - 1] ?? '';
    if (/^--(?:exclude|ignore)/.test(word) || /^:[!^]|^:\(exclude/.test(word)) return [];
    if (program === 'git' && /^(?:-\w*m|--message)$/.test(previous)) return [];
    if (program === 'find' && /^-i?(?:name|path)$/.test(previous)) return [];
    const literals = /^-[cepr]$|^--eval$/.test(previous) ? (word.match(/(?<=["'])[^"'\s]+(?=["'])/g) ?? []) : [];
    const embedded = [/^[^=\s]*=@?(.+)/, /^-\w(.+)/, /^@(.+)/, /^file:\/\/(.+)/, /:(?!\/\/)([^:\s]+)$/];
    return [word, ...literals, ...embedded.flatMap((pattern) => pattern.exec(word)?.[1] ?? [])];
  });
}

function listWrittenWords(program: string, args: string[]): string[] {
  const operands = args.filter((word) => !word.startsWith('-')).map((word) => word.replace(/^of=/, ''));
  if (COPIERS.has(program)) {
    const target = operands.at(-1) ?? '';
    return [target, ...operands.slice(0, -1).map((source) => join(target, parse(source).base))];
  }
  const isWriter =
    WRITERS.has(program) ||
    (/^(?:sed|perl)$/.test(program) && args.some((word) => /^-[a-zA-Z]*i|^--in-place/.test(word))) ||
    (program === 'git' && /^(?:rm|mv|checkout|restore)$/.test(parseGitArguments(args).subcommand)) ||
    args.some((word) => /^--(?:write|fix)$/.test(word));
  return isWriter
    ? operands
    : args.filter((_, index) => /^(?:-o|--output)$/.test(args[index - 1] ?? '') && !FILE_PRINTERS.has(program));
}

export async function analyzeFileAccess(invocations: Invocation[], workspace: Workspace): Promise<FileAccess> {
  const named: string[][] = [];
  const indirect: string[][] = [];
  const written: string[][] = [];
  const unresolvedDirectories = new Set<string>();
  let mayChangeIndex = false;

  for (const { words, redirect, directories, isPiped } of invocations) {
    const program = getProgramName(words[0]).replace(/^[ef]grep$/, 'grep');
    const args = words.slice(1);
    const git = program === 'git' ? parseGitArguments(args) : undefined;
    for (const directory of directories) {
      const cwd = resolve(directory, ...(git?.directory ?? []));
      const expandAll = async (patterns: string[]): Promise<string[]> =>
        (await Promise.all(patterns.map((pattern) => expandPath(pattern, cwd)))).flat();
      const addIndirect = (paths: string[] | undefined): unknown =>
        paths ? indirect.push(paths) : unresolvedDirectories.add(cwd);

      const pathWords = listPathWords(program, args);
      const paths = await expandAll(pathWords);
      named.push(paths);
      if (redirect) (redirect.isWrite ? written : named).push(await expandAll([redirect.path]));
      const printsFiles = FILE_PRINTERS.has(program) || /^(?:show|diff|log|blame|grep)$/.test(git?.subcommand ?? '');
      if (printsFiles && [cwd, ...pathWords].some((word) => word.includes(UNKNOWN_TEXT) || word.startsWith('--files0')))
        addIndirect(undefined);

      const targets = await expandAll(listWrittenWords(program, args));
      written.push(targets);
      for (const target of /^(?:rm|mv)$/.test(program) ? targets : [])
        written.push((await walkDirectory(workspace, target, ALL_FILES_OPTIONS)) ?? []);

      if (git) addIndirect(await listGitPaths(args, directory, mayChangeIndex));
      const search =
        program === 'grep' || program === 'rg'
          ? planSearchWalk(program, args, isPiped && program === 'rg' ? [] : [cwd])
          : undefined;
      const sources = COPIERS.has(program) || program === 'mv' ? await expandAll(pathWords.slice(0, -1)) : paths;
      const roots = search ? await expandAll(search.roots) : TREE_READERS.has(program) ? sources : [];
      const options = search?.options ?? [...ALL_FILES_OPTIONS, ...(program === 'diff' ? ['--follow'] : [])];
      const followsLinks = options.includes('--follow') || options.includes('-L');
      for (const root of roots.filter((path) => tryStat(path)?.isDirectory())) {
        const files = await walkDirectory(workspace, root, options);
        addIndirect(files && followsLinks ? [...files, ...files.map(resolveIfPossible)] : files);
      }
    }
    mayChangeIndex ||= /^(?:add|commit|stash)$/.test(git?.subcommand ?? '');
  }
  return {
    namedPaths: named.flat(),
    indirectPaths: indirect.flat(),
    writtenPaths: written.flat(),
    unresolvedDirectories: [...unresolvedDirectories],
  };
}
