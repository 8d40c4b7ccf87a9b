import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { UserError } from '../../base/errors';
import { runRipgrep } from '../../workspace/ripgrep';
import type { Workspace } from '../../workspace/types';
import type { ToolContext } from '../types';
import { resolveAndClassifyPath } from '../../workspace/paths';
import { requestReadPermission } from './read-permission';
import { loadReadRestrictions } from '../../permissions/restrictions';
import { loadRestrictions } from '../../permissions/rule-files';

/** Where ripgrep starts: `target` is `.` or a file's name in `directory`. */
export interface SearchRoot {
  directory: string;
  target: string;
  /** Whether this is a secret path that the user approved. */
  secret: boolean;
  /** Whether a permission rule excludes the file at `relativePath` under `directory` from the results. */
  isRestricted(relativePath: string): boolean;
}

function isInRepository(directory: string): boolean {
  return (
    existsSync(join(directory, '.git')) || (dirname(directory) !== directory && isInRepository(dirname(directory)))
  );
}

/** Hidden files count, ignored ones do not, and ripgrep follows no link unless told to. */
export function buildWalkArguments(directory: string): string[] {
  // Inside a repository, --no-require-git would also apply the .gitignore files above its root.
  return ['--hidden', '--glob=!.git', ...(isInRepository(directory) ? [] : ['--no-require-git'])];
}

/** Takes a path as ripgrep prints it for the target `.` or `./NAME`. */
export function stripDotPrefix(printed: string): string {
  return printed.slice(2);
}

/** Returns `path` after approval, or all workspace folders if `path` is absent. */
export async function resolveSearchRoots(
  context: ToolContext,
  path: string | undefined,
  tool: 'Grep' | 'Glob',
): Promise<SearchRoot[]> {
  const { workspace } = context;
  if (!path && !workspace.folders.length)
    throw new UserError('invalid_arguments', 'No folder is open, so give a path.');
  const roots: SearchRoot[] = [];
  const findRule = await loadReadRestrictions(workspace, tool);
  const hasRules = loadRestrictions(workspace).restrictions.length > 0;
  for (const inputPath of path ? [path] : workspace.folders) {
    const location = resolveAndClassifyPath(workspace, inputPath);
    await requestReadPermission(context, location);
    const stats = statSync(location.path, { throwIfNoEntry: false });
    if (!stats?.isFile() && !stats?.isDirectory())
      throw new UserError('no_such_file', `There is no file or folder ${location.path}.`);
    const root = stats.isFile()
      ? { directory: dirname(location.path), target: `.${sep}${basename(location.path)}` }
      : { directory: location.path, target: '.' };
    const linkPath = location.linkPath ?? location.path;
    const isApproved = findRule(location.path, linkPath)?.effect === 'ask';
    const isRestricted = (relativePath: string): boolean => {
      // Joining the paths of every file would dominate a large listing.
      if (!hasRules) return false;
      const rule = findRule(
        join(root.directory, relativePath),
        stats.isFile() ? linkPath : join(linkPath, relativePath),
      );
      // An `ask` rule protects content, not names.
      return rule?.effect === 'deny' || (rule !== undefined && tool === 'Grep' && !isApproved);
    };
    roots.push({ ...root, secret: location.secret, isRestricted });
  }
  return roots;
}

/**
 * Tests a file by its path under the search's root, or as the model would write it. A glob with no slash is for the
 * name alone. Ripgrep's own globs are not used, because they override .gitignore.
 */
export async function createGlobFilter(glob: string | undefined): Promise<(...paths: string[]) => boolean> {
  if (!glob) return () => true;
  const { default: picomatch } = await import('picomatch');
  const negated = glob.startsWith('!');
  // Models write `*.ts,*.js` for `*.{ts,js}`, and name a folder for all that is in it.
  const patterns = glob
    .replace(/^!/, '')
    .split(/,\s*(?![^{]*\})/)
    .map((pattern) => pattern.replace(/^\.\//, '').replace(/\/$/, '/**'))
    .map((pattern) => (pattern.includes('/') ? pattern : `**/${pattern}`));
  const matches = picomatch(patterns, { dot: true, windows: sep === '\\' });
  return (...paths) => paths.some((path) => matches(path)) !== negated;
}

/** Passes each file's relative path to `onFile`, until that returns false. */
export async function walkFiles(
  workspace: Workspace,
  { directory, target }: Pick<SearchRoot, 'directory' | 'target'>,
  signal: AbortSignal | undefined,
  onFile: (path: string) => boolean | void,
): Promise<void> {
  const args = ['--files', '--null', ...buildWalkArguments(directory), '--', target];
  const program = await workspace.getRipgrepPath();
  await runRipgrep({ program, args, cwd: directory, separator: '\0', signal }, (printed) =>
    onFile(stripDotPrefix(printed)),
  );
}

/** Every file of the workspace that is not ignored, by its absolute path. */
export async function listWorkspaceFiles(workspace: Workspace, signal?: AbortSignal): Promise<string[]> {
  const files = new Set<string>();
  for (const directory of workspace.folders.filter((path) => existsSync(path))) {
    const prefix = join(directory, sep);
    await walkFiles(workspace, { directory, target: '.' }, signal, (path) => void files.add(prefix + path));
  }
  return [...files].sort();
}

/** Returns `path`, or else the literal directory prefix of `glob`. */
export function getSearchPath(path: string | undefined, glob = ''): string | undefined {
  return path || /^[^!*?{[]*\//.exec(glob)?.[0];
}
