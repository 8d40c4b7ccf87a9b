import { readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { getClaudeDirectory } from '../base/directories';
import { getErrorMessage, UserError } from '../base/errors';
import { tryLstat, tryStat } from '../base/file-system';
import {
  type ConfigFile,
  type InventoryEntry,
  type Origin,
  readConfigFile,
  readPermittedFile,
} from '../workspace/config-file';
import { listProjectDirectories } from '../workspace/project-directories';
import type { Workspace } from '../workspace/types';

/** Maximum depth below a directory of rules, commands or agents. Also terminates symlink cycles. */
const MAX_DIRECTORY_DEPTH = 3;

/** Whether a permission rule denies reading any of the absolute `paths`. */
export type ReadDenialCheck = (...paths: string[]) => boolean;

export interface InstructionRoot {
  directory: string;
  origin: Origin;
  /** Below a workspace folder. Only its rules are read, and they apply to the files under it. */
  isNested?: boolean;
}

/** Resolves `name`, such as `.claude/rules`, in `root`. */
export function getRootPath({ directory, origin }: InstructionRoot, name: string): string {
  return origin === 'user' && name.startsWith('.claude/')
    ? join(getClaudeDirectory(), name.slice('.claude/'.length))
    : join(directory, name);
}

export interface FoundFile {
  path: string;
  /** The path's components below the searched directory. */
  segments: string[];
  root: InstructionRoot;
}

/** Rules are consulted after every file access, so a file is reread only when its `version` changes. */
const fileCache = new Map<string, { version: unknown[]; file: ConfigFile | undefined }>();

/** Makes `load` run once for each reader. */
export function memoizeByReader<Result>(
  load: (reader: InstructionFileReader) => Promise<Result>,
): (reader: InstructionFileReader) => Promise<Result> {
  const results = new WeakMap<InstructionFileReader, Promise<Result>>();
  return (reader) => {
    const result = results.get(reader) ?? load(reader);
    results.set(reader, result);
    return result;
  };
}

/** Reads instruction files, rules, skills, commands and agents. An invalid file adds to `warnings` instead of throwing. */
export class InstructionFileReader {
  readonly warnings: string[] = [];
  readonly inventory = new Map<string, InventoryEntry>();
  /** The home directory, then each repository root down to its workspace folder. Later roots take precedence. */
  readonly roots: InstructionRoot[];
  /** The same roots in order of precedence. Of several workspace folders, the first wins. */
  readonly rootsByPrecedence: InstructionRoot[];
  /** The workspace extended to its repository roots, which project files must stay inside. */
  private readonly boundary: Workspace;
  private readonly symlinkFreeDirectories = new Set<string>();

  constructor(
    readonly workspace: Workspace,
    private readonly isReadDenied?: ReadDenialCheck,
  ) {
    const chains = workspace.folders.map((directory) =>
      workspace.trusted ? listProjectDirectories(directory) : [directory],
    );
    const home: InstructionRoot = { directory: homedir(), origin: 'user' };
    const toRoots = (directories: string[]): InstructionRoot[] =>
      [...new Set(directories)].map((directory) => ({ directory, origin: 'project' }));
    this.roots = [home, ...toRoots(chains.flat())];
    this.rootsByPrecedence = [...toRoots(chains.flatMap((chain) => chain.toReversed())), home];
    this.boundary = {
      folders: chains.flatMap((chain) => chain.slice(0, 1)),
      trusted: workspace.trusted,
      getRipgrepPath: () => workspace.getRipgrepPath(),
    };
  }

  addNestedRoots(directories: string[]): void {
    for (const directory of directories)
      if (!this.roots.some((root) => root.directory === directory))
        this.roots.push({ directory, origin: 'project', isNested: true });
  }

  /** A file that is reachable twice, as when the home directory is open, keeps its `loaded` status. */
  recordFile(path: string, status: InventoryEntry['status'], detail: string): void {
    if (this.inventory.get(path)?.status !== 'loaded') this.inventory.set(path, { path, status, detail });
  }

  rejectFile(path: string, reason: string): void {
    this.warnings.push(`${path} was not loaded: ${reason}`);
    this.recordFile(path, 'unsupported', reason);
  }

  /** `isListed`: `path` is a Markdown file found by listing a root's directory, as opposed to an import. */
  readFile(path: string, origin: Origin, isListed = false): ConfigFile | undefined {
    const entry = tryLstat(path);
    const stats = entry?.isSymbolicLink() ? tryStat(path) : entry;
    if (!stats?.isFile()) return undefined;
    try {
      const version = [stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs, origin, this.boundary.folders.join()];
      let cached = fileCache.get(path);
      if (!cached?.version.every((part, index) => part === version[index])) {
        // Without symlinks a listed file is inside its root and not secret. Classifying hundreds would slow start-up.
        const file =
          isListed && stats === entry && this.hasNoSymlink(dirname(path))
            ? readPermittedFile(path, path, stats.size)
            : readConfigFile(this.boundary, path, origin);
        cached = { version, file };
        fileCache.set(path, cached);
      }
      const { file } = cached;
      if (file && this.isReadDenied?.(path, file.realPath))
        throw new UserError('permission_denied', 'a permission rule denies reading it.');
      if (file?.text.trim()) return file;
      this.recordFile(path, 'unsupported', 'it is empty.');
    } catch (error) {
      this.rejectFile(path, getErrorMessage(error).replace(`${path} was not loaded: `, ''));
    }
    return undefined;
  }

  private hasNoSymlink(directory: string): boolean {
    if (this.symlinkFreeDirectories.has(directory)) return true;
    const parent = dirname(directory);
    if (!tryLstat(directory)?.isDirectory() || (parent !== directory && !this.hasNoSymlink(parent))) return false;
    this.symlinkFreeDirectories.add(directory);
    return true;
  }

  /** Lists a directory's non-hidden entries in locale-independent order. */
  listEntries(directory: string): string[] {
    if (!tryStat(directory)?.isDirectory()) return [];
    try {
      return readdirSync(directory)
        .filter((name) => !name.startsWith('.'))
        .sort();
    } catch (error) {
      this.rejectFile(directory, getErrorMessage(error));
      return [];
    }
  }

  /** Lists the Markdown files under `subdirectory` of `root`, recursively. */
  findMarkdownFiles(root: InstructionRoot, subdirectory: string, parents: string[] = []): FoundFile[] {
    const directory = join(getRootPath(root, subdirectory), ...parents);
    return this.listEntries(directory).flatMap((name) => {
      const path = join(directory, name);
      const segments = [...parents, name];
      if (/\.mdc?$/i.test(name)) return [{ path, segments, root }];
      if (parents.length < MAX_DIRECTORY_DEPTH) return this.findMarkdownFiles(root, subdirectory, segments);
      if (tryStat(path)?.isDirectory())
        this.recordFile(path, 'unsupported', `it is more than ${MAX_DIRECTORY_DEPTH} directories deep.`);
      return [];
    });
  }

  /** Adds `definition` under its name, or records it as shadowed if the name is taken. */
  addDefinition<Definition extends { name: string; path: string }>(
    definitions: Map<string, Definition>,
    definition: Definition,
    detail: string,
  ): void {
    const existing = definitions.get(definition.name);
    if (existing) return this.recordFile(definition.path, 'shadowed', `by ${existing.path}`);
    definitions.set(definition.name, definition);
    this.recordFile(definition.path, 'loaded', detail);
  }
}
