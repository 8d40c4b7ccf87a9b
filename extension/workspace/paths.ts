import { existsSync, lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { getErrorCode, UserError } from '../base/errors';
import { getConfigPath, getStatePath } from '../base/directories';
import { findLookalikePath } from './name-lookup';
import type { Workspace } from './types';

export interface Location {
  /** Absolute, with symlinks resolved, also where the file does not exist yet. */
  path: string;
  /** The absolute path before symlinks were resolved, if it differs from `path`. */
  linkPath?: string;
  inside: boolean;
  secret: boolean;
  /** Whether modifying it can execute code or change permissions. */
  protected: boolean;
}

const joinPatterns = (...names: RegExp[]): RegExp =>
  new RegExp(`(?:^|/)(?:${names.map((name) => name.source).join('|')})`, 'i');

const SECRET = joinPatterns(
  /\.env(?:rc)?(?:[._ -][^/]*)?$/,
  /[^/]+\.(?:env|pem|key|p8|p12|pfx|jks|keystore|ppk|kdbx|tfvars|tfvars\.json|tfstate)$/,
  /[^/]+\.env[._-](?:local|dev|development|test|staging|prod|production)$/,
  /id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][^/.]*)?$/,
  /(?:\.npmrc|\.pypirc|[._]netrc|\.pgpass|\.htpasswd|\.git-credentials|\.dev\.vars(?:\.\w+)?|\.secrets?)$/,
  /(?:[^/]*[._ -])?(?:secrets?|credentials|service[_-]?account[_-]?key)(?:[._ -][^/]*)?\.(?:json|ya?ml|toml|ini|properties)$/,
  /(?:(?:[^/]*\.)?kubeconfig(?:\.ya?ml)?|local\.settings\.json|\.vault[_-](?:token|pass|password)|\.s3cfg|\.my\.cnf)$/,
  /(?:\.ssh|\.aws|\.gnupg|\.kube|\.docker\/config\.json)(?:\/|$)/,
);
/** A file with placeholder values, such as `.env.example` or `secrets.sample.yaml`. */
const TEMPLATE_NAME =
  /[._-](?:example|sample|template|dist|schema)(?:\.(?:json|ya?ml|toml|ini|properties|env|tfvars))?$/i;
/** What editors, merge tools, file managers and users append to the name of a copy. */
const COPY_SUFFIX =
  /(?:[~#]|[._ -](?:bak|bk|bkp|backup|old|new|orig|original|prev|save|saved|copy|tmp|temp|rej|sw[a-p]|un|disabled|txt|gz)\d*|[._ -]~?\d+| ?\(\d+\))$/i;
const MAX_COPY_SUFFIXES = 8;

/** Whether `path` has the name of a secret file, or of a copy of one. Does not access the file system. */
export function isSecretPath(path: string): boolean {
  const normalized = toPosixPath(path);
  const directory = normalized.slice(0, normalized.lastIndexOf('/') + 1);
  const names = [normalized.slice(directory.length).replace(/^(?:\.?#|copy of )/i, '')];
  for (let name = names[0] ?? ''; names.length <= MAX_COPY_SUFFIXES && COPY_SUFFIX.test(name); names.push(name))
    name = name.replace(COPY_SUFFIX, '');
  if (SECRET.test(directory)) return true;
  if (names.some((name) => TEMPLATE_NAME.test(name))) return false;
  // Vim prefixes a dot to the name of a swap file.
  return names.some((name) => SECRET.test(directory + name) || (/\.sw.$/.test(path) && SECRET.test(name.slice(1))));
}

const PROTECTED = joinPatterns(
  /\.(?:git|vscode|husky|githooks|devcontainer|claude|agents|github\/(?:workflows|hooks))(?:\/|$)/,
  /\.(?:mcp\.json|cursor\/(?:mcp|hooks)\.json|gitconfig|gitmodules|pre-commit-config\.yaml|bashrc|bash_profile|zshrc|zshenv|zprofile|profile)$/,
  /[^/]+\.code-workspace$/,
  /\.cache\/longwick\/(?:compiled(?:\/|$)|login-path\.json$)/,
);

/** Claude Code keeps whole checkouts here. Each has its own protected paths. */
const WORKTREE_PREFIX = /(?:^|\/)\.claude\/worktrees\/[^/]+\//;

/** Whether modifying the workspace-relative `path` can execute code or change permissions. Does not access the file system. */
export function isProtectedPath(path: string): boolean {
  return PROTECTED.test(toPosixPath(path).replace(WORKTREE_PREFIX, '/'));
}

const toPosixPath = (path: string): string => path.split(sep).join('/');

export function resolveRealPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    const code = getErrorCode(error);
    if (code === 'ENOTDIR')
      throw new UserError('not_a_directory', `${path} cannot exist: a part of it is a file, not a folder.`, {
        cause: error,
      });
    if (code !== 'ENOENT' || dirname(path) === path) throw error;
    const directory = resolveRealPath(dirname(path));
    const leaf = join(directory, basename(path));
    // Writing through a dangling symlink creates its target, so the target is resolved.
    const isLink = lstatSync(leaf, { throwIfNoEntry: false })?.isSymbolicLink();
    return isLink ? resolveRealPath(resolve(directory, readlinkSync(leaf))) : leaf;
  }
}

function getRelativePath(directory: string, path: string): string | undefined {
  const rest = relative(directory, path);
  return rest === '..' || rest.startsWith(`..${sep}`) || isAbsolute(rest) ? undefined : rest;
}

/** Resolves symlinks in the directory first, since ~/.config is often one. */
function isUnder(directory: string, path: string): boolean {
  return getRelativePath(existsSync(directory) ? resolveRealPath(directory) : directory, path) !== undefined;
}

/** Where commands run and relative paths start. */
export function getWorkingDirectory(workspace: Workspace): string {
  return workspace.folders[0] ?? homedir();
}

function toAbsolutePath(workspace: Workspace, path: string): string {
  if (path.startsWith('file://')) return fileURLToPath(path);
  const [top = '', ...rest] = path.split(/[\\/]/);
  if (['~', '$HOME', '${HOME}'].includes(top)) return join(homedir(), ...rest);
  // The editor writes a path in a multi-root workspace with its folder's name first.
  const start = getWorkingDirectory(workspace);
  const named =
    workspace.folders.length > 1 && workspace.folders.find((directory) => top && basename(directory) === top);
  return named && !existsSync(join(start, top)) ? join(named, ...rest) : resolve(start, path);
}

export function resolveAndClassifyPath(workspace: Workspace, inputPath: string): Location {
  const named = toAbsolutePath(workspace, inputPath);
  const folders = workspace.folders.map(resolveRealPath);
  // On Windows, accessing a UNC path sends the user's credentials to that host, so it is not resolved before approval.
  const isExternalUncPath =
    named.startsWith('\\\\') &&
    ![...workspace.folders, ...folders].some((root) => getRelativePath(root, named) !== undefined);
  const path = isExternalUncPath ? named : resolveRealPath(named);
  // Patterns are tested against workspace-relative paths, for both a symlink and its target.
  const local = (full: string, roots: string[]): string | undefined =>
    roots.map((root) => getRelativePath(root, full)).find((rest) => rest !== undefined);
  const inWorkspace = local(path, folders);
  const names = [inWorkspace ?? path, local(named, [...workspace.folders, ...folders]) ?? named].map(toPosixPath);
  return {
    path,
    ...(named !== path && { linkPath: named }),
    inside: inWorkspace !== undefined,
    secret: names.some(isSecretPath) || isUnder(getConfigPath(), path),
    protected: names.some(isProtectedPath) || isUnder(getStatePath(), path),
  };
}

/** Like `resolveAndClassifyPath`, for a file that should exist: a missing name may match one that looks the same. */
export function resolveExistingPath(workspace: Workspace, inputPath: string): Location {
  const location = resolveAndClassifyPath(workspace, inputPath);
  // A UNC path is not accessed before approval.
  if (location.path.startsWith('\\\\')) return location;
  const namedPath = location.linkPath ?? location.path;
  const existingPath = findLookalikePath(namedPath);
  return existingPath === namedPath ? location : resolveAndClassifyPath(workspace, existingPath);
}

/** Returns a function that makes resolved paths relative to the first workspace folder where possible. */
export function createPathShortener(workspace: Workspace): (path: string) => string {
  const start = workspace.folders[0] && join(resolveRealPath(workspace.folders[0]), sep);
  return (path) => (start && path.startsWith(start) ? toPosixPath(path.slice(start.length)) : path);
}
