// Finds the files that changed since the previous scan by comparing metadata. A directory is listed again only if its
// own metadata changed, so an unchanged workspace costs one `lstat` for each file and directory.
import { existsSync, readdirSync, type Stats } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { isWithin, tryLstat } from '../../base/file-system';
import { logError } from '../../base/logger';
import {
  IGNORE_FILE,
  type IgnoreRules,
  isIgnored,
  listTrackedIgnoredFiles,
  loadInheritedRules,
  loadRules,
} from './ignore-rules';
import { type CheckpointLimits, WorkspaceTooLargeError } from './limits';
import { type Metadata, ScanWorker } from './scan-worker';

/** The longest time for which a scan blocks the event loop, and so delays each stage of a concurrent request. */
export const TIME_SLICE_MS = 1;
/** Two writes this close together may get the same timestamp: one clock tick, or the resolution of FAT. */
const TIMESTAMP_RESOLUTION_MS = { fine: 20, coarse: 2000 };
/** The worker is started, or started again with the current paths, once it lacks this many files. */
const MIN_WORKER_FILE_COUNT = 3000;
const REPOSITORY_DIRECTORIES = new Set(['.git', '.hg', '.svn', '.jj']);

/** A node's `ctimeMs` is NaN if its metadata cannot prove later that nothing changed. */
interface FileNode extends Metadata {
  path: string;
  /** The index of `path` in the worker's list, or -1. */
  workerIndex: number;
}

interface DirectoryNode extends Metadata {
  path: string;
  files: Map<string, FileNode>;
  directories: Map<string, DirectoryNode>;
  ignoredNames: Set<string>;
  rules: IgnoreRules;
}

/** A file that may have changed. `stats` is absent if it is gone. */
export interface Candidate {
  path: string;
  stats?: Stats;
  createdDirectory?: string;
}

const UNKNOWN_METADATA: Metadata = { ctimeMs: NaN, mtimeMs: 0, size: 0 };

function createDirectoryNode(path: string): DirectoryNode {
  return { ...UNKNOWN_METADATA, path, files: new Map(), directories: new Map(), ignoredNames: new Set(), rules: [] };
}

/** Whether a write after `time` could leave the timestamps in `stats` unchanged. */
export function isRecentlyChanged({ ctimeMs }: Stats, time: number): boolean {
  return time - ctimeMs < TIMESTAMP_RESOLUTION_MS[ctimeMs % 1000 ? 'fine' : 'coarse'];
}

function hasSameMetadata(node: Metadata, stats: Stats): boolean {
  return node.ctimeMs === stats.ctimeMs && node.mtimeMs === stats.mtimeMs && node.size === stats.size;
}

export class WorkspaceTree {
  /** When the latest scan started, in epoch milliseconds. */
  scannedAt = 0;
  private readonly rootNodes: DirectoryNode[];
  /** Tracked files that a pattern matches, and their ancestors. */
  private readonly trackedPaths = new Set<string>();
  private candidates: Candidate[] = [];
  private fileCount = 0;
  private byteCount = 0;
  private yieldAt = 0;
  private worker: ScanWorker | undefined;

  constructor(
    roots: string[],
    private readonly excludedDirectories: string[],
    private readonly limits: CheckpointLimits,
  ) {
    this.rootNodes = roots.map(createDirectoryNode);
  }

  /** The first scan returns every file. Throws a `WorkspaceTooLargeError` as soon as a limit is exceeded. */
  async scan(signal: AbortSignal): Promise<Candidate[]> {
    const isFirstScan = !this.scannedAt;
    this.scannedAt = Date.now();
    this.yieldAt = performance.now() + TIME_SLICE_MS;
    this.candidates = [];
    this.fileCount = this.byteCount = 0;
    const files: FileNode[] = [];
    this.worker?.beginScan();
    for (const root of this.rootNodes) {
      const pending: [DirectoryNode, IgnoreRules, string?][] = [[root, loadInheritedRules(root.path)]];
      for (let next = pending.pop(); next; next = pending.pop()) {
        const [node, inheritedRules, createdDirectory] = next;
        const knownDirectories = this.refreshListing(node, inheritedRules);
        if (isFirstScan && node.rules.length && (node === root || existsSync(join(node.path, '.git'))))
          await this.addTrackedFiles(node, inheritedRules);
        for (const file of node.files.values()) {
          files.push(file);
          this.checkFile(node, file, createdDirectory);
          if (this.fileCount % 128 || performance.now() < this.yieldAt) continue;
          await setImmediate(undefined, { signal });
          this.yieldAt = performance.now() + TIME_SLICE_MS;
        }
        for (const [name, child] of node.directories) {
          const isNew = knownDirectories && !knownDirectories.has(name);
          pending.push([child, node.rules, createdDirectory ?? (isNew ? child.path : undefined)]);
        }
      }
    }
    this.worker?.endScan();
    if (files.filter(({ workerIndex }) => workerIndex < 0).length >= MIN_WORKER_FILE_COUNT) this.restartWorker(files);
    return this.candidates;
  }

  close(): void {
    this.worker?.close();
  }

  /** Returns the ignored entries at or under `path`, or the ignored ancestor of `path`. */
  listIgnoredPaths(path: string): string[] {
    const collect = (node: DirectoryNode): string[] => {
      if (!isWithin(node.path, path) && !isWithin(path, node.path)) return [];
      const ignoredPaths = [...node.ignoredNames].map((name) => join(node.path, name));
      const matches = ignoredPaths.filter((ignored) => isWithin(ignored, path) || isWithin(path, ignored));
      return [...matches, ...[...node.directories.values()].flatMap(collect)];
    };
    return this.rootNodes.flatMap(collect);
  }

  private restartWorker(files: FileNode[]): void {
    this.close();
    files.forEach((file, index) => (file.workerIndex = index));
    const paths = files.map(({ path }) => path);
    this.worker = new ScanWorker(paths, (error) => logError('The checkpoint worker failed', error));
  }

  private async addTrackedFiles(node: DirectoryNode, inheritedRules: IgnoreRules): Promise<void> {
    const paths = await listTrackedIgnoredFiles(node.path);
    for (const file of paths)
      for (let path = file; path !== node.path; path = dirname(path)) this.trackedPaths.add(path);
    if (!paths.length) return;
    node.ctimeMs = NaN;
    node.ignoredNames.clear();
    this.refreshListing(node, inheritedRules);
  }

  private storeMetadata(node: Metadata, stats: Stats): void {
    node.ctimeMs = isRecentlyChanged(stats, this.scannedAt) ? NaN : stats.ctimeMs;
    node.mtimeMs = stats.mtimeMs;
    node.size = stats.size;
  }

  private checkFile(parent: DirectoryNode, file: FileNode, createdDirectory: string | undefined): void {
    const isConfirmed = file.workerIndex >= 0 && this.worker?.hasConfirmed(file.workerIndex, file);
    const stats = isConfirmed ? undefined : tryLstat(file.path);
    if (!isConfirmed && !(stats && hasSameMetadata(file, stats))) {
      if (stats) this.storeMetadata(file, stats);
      else file.ctimeMs = parent.ctimeMs = NaN;
      this.candidates.push({ path: file.path, stats, createdDirectory });
    }
    const { maxFileCount, maxFileBytes, maxTotalBytes } = this.limits;
    if (file.size <= maxFileBytes) this.byteCount += file.size;
    if (++this.fileCount > maxFileCount || this.byteCount > maxTotalBytes)
      throw new WorkspaceTooLargeError(this.limits);
  }

  private removeDirectory(node: DirectoryNode): void {
    for (const { path } of node.files.values()) this.candidates.push({ path });
    for (const child of node.directories.values()) this.removeDirectory(child);
  }

  /**
   * Lists `node` again if it changed, and then returns the subdirectories that it had before. A known name keeps its
   * ignore status, so that a command that edits a pattern file does not appear to create or delete other files.
   */
  private refreshListing(node: DirectoryNode, inheritedRules: IgnoreRules): Map<string, DirectoryNode> | undefined {
    const stats = tryLstat(node.path);
    if (stats && hasSameMetadata(node, stats)) return undefined;
    let entries;
    try {
      entries = stats?.isDirectory() ? readdirSync(node.path, { withFileTypes: true }) : [];
    } catch {
      return undefined;
    }
    if (stats) this.storeMetadata(node, stats);
    const isRepository = entries.some(({ name }) => name === '.git');
    const hasRules = isRepository || entries.some(({ name }) => name === IGNORE_FILE);
    node.rules = hasRules ? loadRules(node.path, inheritedRules, isRepository) : inheritedRules;

    const { files, directories, ignoredNames } = node;
    Object.assign(node, { files: new Map(), directories: new Map(), ignoredNames: new Set() });
    const prefix = join(node.path, sep);
    for (const entry of entries) {
      const { name } = entry;
      const path = prefix + name;
      const isDirectory = entry.isDirectory();
      if (!isDirectory && !entry.isFile() && !entry.isSymbolicLink()) continue;
      const isKnown = (isDirectory ? directories : files).has(name);
      const isExcluded =
        ignoredNames.has(name) ||
        REPOSITORY_DIRECTORIES.has(name) ||
        // A name that is not UTF-8 has no path as a string. As an ignored one, it makes a recursive `rm` ask.
        (name.includes('\uFFFD') && !tryLstat(path)) ||
        (isDirectory && this.excludedDirectories.includes(path)) ||
        (!isKnown && !this.trackedPaths.has(path) && isIgnored(node.rules, path, isDirectory));
      if (isExcluded) node.ignoredNames.add(name);
      else if (isDirectory) node.directories.set(name, directories.get(name) ?? createDirectoryNode(path));
      else node.files.set(name, files.get(name) ?? { ctimeMs: NaN, mtimeMs: 0, size: 0, path, workerIndex: -1 });
    }
    for (const [name, { path }] of files) if (!node.files.has(name)) this.candidates.push({ path });
    for (const [name, child] of directories) if (!node.directories.has(name)) this.removeDirectory(child);
    return directories;
  }
}
