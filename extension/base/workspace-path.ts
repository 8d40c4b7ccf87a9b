import { isAbsolute, relative, sep } from 'node:path';

/** A workspace or a session log: anything that lists workspace folders. */
export interface HasWorkspaceFolders {
  readonly folders: string[];
}

/**
 * Formats `path` as tools accept it: relative to the first workspace folder, with forward slashes. A path outside the
 * workspace stays absolute.
 */
export function toWorkspacePath({ folders }: HasWorkspaceFolders, path: string): string {
  const [first] = folders;
  const folder = folders.find((candidate) => path === candidate || path.startsWith(candidate + sep));
  if (!first || !folder || !isAbsolute(path)) return path.replaceAll(sep, '/');
  return ((folder === first ? path.slice(first.length + 1) : relative(first, path)) || '.').replaceAll(sep, '/');
}
