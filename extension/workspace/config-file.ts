import { getErrorMessage, UserError } from '../base/errors';
import { getConfigPath } from '../base/directories';
import { readByteRange, tryStat } from '../base/file-system';
import { resolveAndClassifyPath } from './paths';
import type { Workspace } from './types';

/** Several times the longest instruction file or skill in real use. Every request carries such a file. */
const MAX_CONFIG_BYTES = 200_000;

/** `project` files are untrusted and must resolve inside the workspace. `user` files may resolve outside it. */
export type Origin = 'project' | 'user';

export interface ConfigFile {
  /** With symlinks resolved. */
  realPath: string;
  /** With `\n` for every line break. */
  text: string;
}

const decoder = new TextDecoder('utf-8', { fatal: true });

const createLoadError = (path: string, reason: string, options?: ErrorOptions): UserError =>
  new UserError('invalid_config', `${path} was not loaded: ${reason}`, options);

/** Reads a file that is loaded without approval. Returns undefined if it does not exist; throws if it is unusable. */
export function readConfigFile(workspace: Workspace, path: string, origin: Origin): ConfigFile | undefined {
  const entry = tryStat(path);
  if (!entry?.isFile()) return undefined;

  const { path: realPath, inside, secret } = resolveAndClassifyPath(workspace, path);
  // The configuration directory is classified as secret, except for the user's mcp.json.
  if (secret && !(origin === 'user' && path === getConfigPath('mcp.json')))
    throw createLoadError(path, 'it is, or links to, a file of secrets.');
  if (origin === 'project' && !inside)
    throw createLoadError(
      path,
      'it is, or links to, a file outside the workspace. Copy it in, or add its folder to the workspace.',
    );
  return readPermittedFile(path, realPath, entry.size);
}

/** Reads a configuration file that is known to be neither secret nor out of bounds. */
export function readPermittedFile(path: string, realPath: string, byteCount: number): ConfigFile {
  if (byteCount > MAX_CONFIG_BYTES)
    throw createLoadError(path, `it is over ${MAX_CONFIG_BYTES / 1000} kB. Shorten it.`);

  let text: string;
  try {
    text = decoder.decode(readByteRange(realPath, 0, byteCount));
  } catch (error) {
    throw createLoadError(
      path,
      error instanceof TypeError ? 'it is not UTF-8 text. Save it as UTF-8.' : getErrorMessage(error),
      { cause: error },
    );
  }
  if (text.includes('\0'))
    throw createLoadError(path, 'it holds NUL bytes, as UTF-16 and binary files do. Save it as UTF-8.');
  return { realPath, text: text.replace(/\r\n?/g, '\n') };
}

/** One configuration file that was found, and what became of it. `/status` lists these. */
export interface InventoryEntry {
  path: string;
  /** `shadowed`: another file takes precedence. `unsupported`: the format is not read, or this file is unusable. */
  status: 'loaded' | 'shadowed' | 'unsupported';
  /** What the file provides, or why it is not loaded. */
  detail: string;
}
