// Which files git would ignore. The patterns are evaluated in process, so no `git` program is required.
import { execFile } from 'node:child_process';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve, sep } from 'node:path';
import { promisify } from 'node:util';
import createMatcher, { type Ignore } from 'ignore';
import { createHelperEnvironment } from '../helper-environment';

export const IGNORE_FILE = '.gitignore';
const GIT_TIMEOUT_MS = 10_000;
const MAX_GIT_OUTPUT_BYTES = 50_000_000;

/** The pattern files that apply in a directory, innermost first. `prefix` is a file's directory, with a separator. */
export type IgnoreRules = { prefix: string; matcher: Ignore }[];

function readRegularFile(path: string): string {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, 'utf8') : '';
  } catch {
    return '';
  }
}

function loadPatternFile(directory: string, path: string): IgnoreRules {
  const patterns = readRegularFile(path);
  if (!patterns) return [];
  const matcher = createMatcher({ ignorecase: false, allowRelativePaths: true }).add(patterns);
  return [{ prefix: join(directory, sep), matcher }];
}

/** Loads `info/exclude` and the user's global ignore file. In a linked worktree, `.git` names the git directory. */
function loadRepositoryRules(root: string): IgnoreRules {
  const gitDirectory = resolve(root, /^gitdir: (.+)/.exec(readRegularFile(join(root, '.git')))?.[1] ?? '.git');
  const commonDirectory = resolve(gitDirectory, readRegularFile(join(gitDirectory, 'commondir')).trim());
  const globalFile = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git', 'ignore');
  return [join(commonDirectory, 'info', 'exclude'), globalFile].flatMap((path) => loadPatternFile(root, path));
}

/** Returns the rules in `directory`. A nested repository does not inherit those of its parent. */
export function loadRules(directory: string, inherited: IgnoreRules, isRepository: boolean): IgnoreRules {
  const ownRules = loadPatternFile(directory, join(directory, IGNORE_FILE));
  return [...ownRules, ...(isRepository ? loadRepositoryRules(directory) : inherited)];
}

/** Returns the rules that `root` inherits from an enclosing repository, unless they ignore `root` itself. */
export function loadInheritedRules(root: string): IgnoreRules {
  const ancestors: string[] = [];
  for (let directory = root; !existsSync(join(directory, '.git')); directory = dirname(directory)) {
    if (dirname(directory) === directory) return [];
    ancestors.unshift(dirname(directory));
  }
  const rules = ancestors.reduce<IgnoreRules>((inherited, path, index) => loadRules(path, inherited, index === 0), []);
  return isIgnored(rules, root, true) ? [] : rules;
}

export function isIgnored(rules: IgnoreRules, path: string, isDirectory: boolean): boolean {
  for (const { prefix, matcher } of rules) {
    const { ignored, unignored } = matcher.test(
      path.slice(prefix.length).replaceAll(sep, '/') + (isDirectory ? '/' : ''),
    );
    if (ignored || unignored) return ignored;
  }
  return false;
}

/** Returns the files that git tracks although a pattern matches them. Empty without `git` or a repository. */
export async function listTrackedIgnoredFiles(directory: string): Promise<string[]> {
  const args = ['-c', 'core.fsmonitor=false', 'ls-files', '-z', '--cached', '--ignored', '--exclude-standard'];
  const env = Object.fromEntries(Object.entries(createHelperEnvironment()).filter(([name]) => !/^GIT_/i.test(name)));
  const options = { cwd: directory, env, timeout: GIT_TIMEOUT_MS, maxBuffer: MAX_GIT_OUTPUT_BYTES, windowsHide: true };
  const { stdout } = await promisify(execFile)('git', args, options).catch(() => ({ stdout: '' }));
  return stdout
    .split('\0')
    .filter(Boolean)
    .map((path) => join(directory, path));
}
