import { existsSync } from 'node:fs';
import { devNull, homedir } from 'node:os';
import { join, resolve, sep } from 'node:path';
import { isSecretPath, resolveAndClassifyPath } from '../workspace/paths';
import type { Workspace } from '../workspace/types';
import type { CommandWords } from './bash';
import { analyzeFileAccess } from './command-access';
import { createWordSet, getProgramName, PLAIN_LINES, scanCommandLine } from './command-scan';
import { parseGitArguments } from './git-access';
import { filterRulesByTool, matchesCommand, type Rule } from './rules';
import { type CommandPermission, UNKNOWN_TEXT } from './types';

/** A longer line needs approval. The limit also bounds the parse depth. */
const MAX_COMMAND_CHARS = 4000;

const isPlainWord = (word = ''): boolean => /^[\w./:=+@-]+$/.test(word);

/** No option of these writes a file or starts another program. */
const READ_ONLY_PROGRAMS = createWordSet(
  'basename cat cd cmp cut df diff dirname du echo grep head ls nl pwd realpath stat tail tr true wc which ' +
    'Get-ChildItem Get-Content Get-Location Select-String',
);
const READ_ONLY_GIT_SUBCOMMANDS = createWordSet(
  'blame diff log ls-files ls-tree merge-base rev-list rev-parse shortlog show status',
);
/** Programs that are read-only unless an argument matches the pattern. */
const UNSAFE_OPTIONS = new Map([
  ['find', /^-(?:delete|exec|ok|fprint|fls)/],
  ['git', /^--(?:out|ext|help)/],
  ['rg', /^--(?:pre|hostname-bin)/],
]);

/** No prefix is offered for these: further arguments can run, overwrite or send anything. */
const UNSAFE_PREFIX_PROGRAMS = createWordSet(
  'awk bash chmod chown cmd command cp curl dd del doas env eval exec find fish kill ln mv nice nohup powershell pwsh ' +
    'remove-item rm rmdir rsync scp sed sh ssh su sudo tee time timeout watch wget xargs zsh',
);
/** These run the program or script in their arguments, so a prefix must include it. */
const LAUNCHERS = createWordSet(
  'bun bunx cargo deno docker dotnet gh git go java kubectl node npm npx perl php pip pnpm poetry py python python3 ' +
    'ruby uv uvx yarn',
);
const LAUNCHING_WORDS = createWordSet('run exec dlx x -m compose');

/** Their arguments are files or options that differ between runs, so the program alone is the useful prefix. */
const PROJECT_TOOLS = createWordSet(
  'black eslint flake8 gofmt jest mkdir mocha mypy prettier pyright pytest rspec vitest',
);
/** The word after each of these commands is a further subcommand. */
const COMMAND_GROUP = /^(?:gh \S+|git (?:stash|worktree|remote|submodule)|docker (?:container|image|network|volume))$/;

/** These can write or start a program, so they count as readers only where the read-only sandbox enforces it. */
const SANDBOX_READERS = new Map([
  ...[...createWordSet('column comm date egrep fgrep file jq od printf readlink seq sha256sum tac test tree uniq')].map(
    (program) => [program, undefined] as const,
  ),
  ['sed', /^-[a-zA-Z]*i|^--in/],
  ['sort', /^-[a-zA-Z]*o|^--o/],
]);
const GIT_QUERY =
  /^(?:grep|describe|cat-file|check-ignore|show-ref|for-each-ref|(?:stash|worktree) list)(?: |$)|^(?:branch|tag|remote|reflog)(?: (?:-[arvl]+|--(?:all|list|show-current)))*$/;

async function parseCommandLine(line: string, shell: CommandPermission['shell']): Promise<CommandWords[] | undefined> {
  // Avoids loading the parser, which takes a second of background compilation.
  if (line.length <= MAX_COMMAND_CHARS && PLAIN_LINES[shell].test(line)) return [line.trim().split(/ +/)];
  if (shell === 'powershell') return undefined;
  const { parseBash } = await import('./bash');
  return parseBash(line, MAX_COMMAND_CHARS);
}

function isReadOnlyCommand([program = '', ...rest]: CommandWords): boolean {
  if (READ_ONLY_PROGRAMS.has(program)) return true;
  const unsafe = UNSAFE_OPTIONS.get(program);
  if (!unsafe || rest.some((word) => word === undefined || unsafe.test(word))) return false;
  return program !== 'git' || READ_ONLY_GIT_SUBCOMMANDS.has(rest.find((word) => word !== '--no-pager') ?? '');
}

/** Whether every command in the line is known to be read-only. */
export async function isReadOnly({ command, shell }: CommandPermission): Promise<boolean> {
  return (await parseCommandLine(command, shell))?.every(isReadOnlyCommand) ?? false;
}

function isSandboxReaderCommand(words: CommandWords): boolean {
  const [program = '', ...rest] = words.map((word) => word ?? '');
  if (SANDBOX_READERS.has(program)) return !rest.some((word) => SANDBOX_READERS.get(program)?.test(word));
  if (program !== 'git') return isReadOnlyCommand([program, ...rest]);
  const { subcommand, args } = parseGitArguments(rest);
  return isReadOnlyCommand([program, subcommand, ...args]) || GIT_QUERY.test([subcommand, ...args].join(' '));
}

/** Whether every command in the line is expected to work in the read-only sandbox. */
export async function isSandboxReader({ command, shell }: CommandPermission): Promise<boolean> {
  return (await parseCommandLine(command, shell))?.every(isSandboxReaderCommand) ?? false;
}

/** Whether `words` adds an option that writes or runs a program to a read-only `prefix`, such as `git diff`. */
function addsUnsafeOption(words: CommandWords, prefix: CommandWords): boolean {
  return isReadOnlyCommand(prefix) && !isReadOnlyCommand(words.filter((word) => word !== undefined));
}

/** Whether every file that the line is known to read is a non-secret workspace file, and none is undetermined. */
async function readsOnlyOrdinaryFiles(permission: CommandPermission, workspace: Workspace): Promise<boolean> {
  const invocations = await scanCommandLine(permission);
  const { namedPaths, indirectPaths, unresolvedDirectories } = await analyzeFileAccess(invocations, workspace);
  const isOrdinary = (path: string): boolean => {
    // An argument that names no file is usually not a path, unless it was expanded from `~`.
    if (path === devNull || (!existsSync(path) && !path.startsWith(homedir()))) return true;
    const { inside, secret } = resolveAndClassifyPath(workspace, path);
    return inside && !(secret && existsSync(path));
  };
  // A directory walk can yield many thousands of paths, so they are classified without file system calls.
  const roots = [
    ...workspace.folders,
    ...workspace.folders.map((directory) => resolveAndClassifyPath(workspace, directory).path),
  ].map((root) => join(root, sep));
  const isOrdinaryName = (path: string): boolean =>
    roots.some((root) => path.startsWith(root) && !isSecretPath(path.slice(root.length)));
  const directories = invocations
    .flatMap((invocation) => invocation.directories)
    .filter((directory) => directory !== permission.cwd);
  return (
    !unresolvedDirectories.length &&
    [...directories, ...namedPaths].every(isOrdinary) &&
    indirectPaths.every(isOrdinaryName)
  );
}

/** Returns the narrowest reusable prefix of `words`, or `undefined` if none is safe. */
function suggestPrefix(words: CommandWords): string | undefined {
  const start = words.findIndex((word) => !/^\w+=/.test(word ?? ''));
  const [program = '', first] = words.slice(start);
  const name = getProgramName(program).toLowerCase();
  if (UNSAFE_PREFIX_PROGRAMS.has(name)) return undefined;

  let end = start + 1;
  if (name === 'node' && first === '--test') end++;
  else if (!(READ_ONLY_PROGRAMS.has(program) || PROJECT_TOOLS.has(name)) || program === 'cd') {
    if (COMMAND_GROUP.test(`${name} ${first}`) && /^[a-z]/.test(words[end + 1] ?? '')) end++;
    while (LAUNCHING_WORDS.has(words[end] ?? '')) end++;
    // After an option the subcommand is ambiguous, so the prefix is the whole command.
    end = words[end]?.startsWith('-') ? words.length : end + 1;
  }
  const prefix = words.slice(0, end);
  const last = prefix.at(-1) ?? '';
  if (
    LAUNCHERS.has(name) &&
    (first === undefined || (last.startsWith('-') && last !== '--test') || LAUNCHING_WORDS.has(last))
  )
    return undefined;
  return prefix.every(isPlainWord) ? prefix.join(' ') : undefined;
}

/** Checks the line against the `allowed` prefixes and `allowRules`. `missing` lists the prefixes to add, if all of them are safe. */
export async function evaluateCommand(
  permission: CommandPermission,
  allowed: string[],
  workspace: Workspace,
  allowRules: Rule[] = [],
): Promise<{ allowed: boolean; missing?: string[] }> {
  const { command, cwd, shell } = permission;
  const isInside = (directory: string): boolean => resolveAndClassifyPath(workspace, directory).inside;
  if (workspace.folders.length > 0 && !isInside(cwd)) return { allowed: false };
  const rules = filterRulesByTool(allowRules, 'Bash');
  if ([...allowed, ...rules.map(({ specifier }) => specifier)].includes(command.trim())) return { allowed: true };
  if (rules.some(({ specifier }) => !specifier)) return { allowed: true };

  const parts = await parseCommandLine(command, shell);
  if (!parts?.length) return { allowed: false };
  // A leading `cd` within the workspace needs no prefix.
  const [program, directory, ...extraArguments] = parts[0] ?? [];
  const changesDirectory =
    program === 'cd' &&
    directory &&
    !directory.startsWith('-') &&
    !extraArguments.length &&
    isInside(resolve(cwd, directory));
  if (changesDirectory) parts.shift();

  const entries = await Promise.all(allowed.map((entry) => parseCommandLine(entry, shell)));
  const prefixes = entries.flatMap((entry) => (entry?.length === 1 ? entry : []));
  const missing = parts.flatMap((words) => {
    const line = words.map((word) => word ?? UNKNOWN_TEXT).join(' ');
    const getRulePrefix = ({ specifier = '' }: Rule): string[] =>
      specifier
        .replace(/:?\*.*/s, '')
        .trim()
        .split(/\s+/);
    if (rules.some((rule) => matchesCommand(rule, line) && !addsUnsafeOption(words, getRulePrefix(rule)))) return [];
    const matching = prefixes.filter(
      (prefix) => prefix.length > 0 && prefix.every((word, index) => word !== undefined && word === words[index]),
    );
    if (matching.some((prefix) => !addsUnsafeOption(words, prefix))) return [];
    return [matching.length ? undefined : suggestPrefix(words)];
  });
  if (missing.length === 0) return { allowed: await readsOnlyOrdinaryFiles(permission, workspace) };
  return {
    allowed: false,
    missing: missing.every((prefix) => prefix !== undefined) ? [...new Set(missing)] : undefined,
  };
}
