// The workspace as of the latest scan: metadata in a `WorkspaceTree`, content in a `BaselineStore`.
import { existsSync, type Stats } from 'node:fs';
import { basename } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { getCachePath, getConfigPath, getStatePath } from '../../base/directories';
import { getErrorCode } from '../../base/errors';
import { isWithin } from '../../base/file-system';
import type { Redactor } from '../../base/redaction';
import type { Change } from '../changes';
import { lstatIfExists, readFileState } from '../file-state';
import { isSecretPath, resolveRealPath } from '../paths';
import { type BaselineEntry, BaselineStore } from './baseline-store';
import { IGNORE_FILE } from './ignore-rules';
import type { CheckpointLimits } from './limits';
import { type Candidate, isRecentlyChanged, TIME_SLICE_MS, WorkspaceTree } from './workspace-tree';

/** A file's state at one scan. If its content is `omitted`, `hash` is derived from its metadata. */
export interface FileVersion {
  hash: string;
  mode?: number;
  omitted?: Change['omitted'];
  entry?: BaselineEntry;
}

export interface Difference extends Candidate {
  before?: FileVersion;
  after?: FileVersion;
}

export class Baseline {
  readonly store: BaselineStore;
  private tree: WorkspaceTree;
  private readonly versions = new Map<string, FileVersion>();
  /** Whether an ignore file has changed since its patterns were applied. */
  hasStaleRules = false;

  constructor(
    readonly roots: string[],
    storeDirectory: string,
    redactor: Redactor,
    private readonly limits: CheckpointLimits,
  ) {
    this.store = new BaselineStore(storeDirectory, redactor);
    this.tree = this.createTree();
  }

  get fileCount(): number {
    return this.versions.size;
  }

  get scannedAt(): number {
    return this.tree.scannedAt;
  }

  /** Takes the store's entries as the previous scan, so that the first scan reports what changed after them. */
  adoptStoredVersions(): void {
    for (const entry of this.store.entries.values()) {
      const { path, hash, mode } = entry;
      if (hash !== null && this.findRoot(path)) this.versions.set(path, { hash, mode, entry });
    }
  }

  /** Like `scan`, for changes that are the user's. It also applies the ignore patterns that have changed. */
  async refresh(signal: AbortSignal): Promise<void> {
    if (!this.hasStaleRules) await this.scan(signal);
    if (!this.hasStaleRules) return;
    this.tree.close();
    this.tree = this.createTree();
    this.hasStaleRules = false;
    await this.scan(signal);
  }

  /** Updates the baseline and returns how the workspace differed from it. */
  async scan(signal: AbortSignal): Promise<Difference[]> {
    const isFirstScan = !this.tree.scannedAt;
    const candidates = await this.tree.scan(signal);
    const unlistedPaths = new Set<string>();
    if (isFirstScan) {
      for (const path of this.versions.keys()) unlistedPaths.add(path);
      for (const { path } of candidates) unlistedPaths.delete(path);
      for (const path of unlistedPaths) candidates.push({ path });
    }
    const differences: Difference[] = [];
    let yieldAt = performance.now() + TIME_SLICE_MS;
    for (const candidate of candidates) {
      const { path, stats } = candidate;
      const before = this.versions.get(path);
      const after = stats && this.readVersion(path, stats);
      if (after) this.versions.set(path, after);
      else if (this.versions.delete(path) && before?.entry) this.store.saveEntry(path, '', 0, null);
      const isNowIgnored = unlistedPaths.has(path) && existsSync(path);
      if ((before?.hash !== after?.hash || before?.mode !== after?.mode) && !isNowIgnored) {
        differences.push({ ...candidate, before, after });
        this.hasStaleRules ||= !isFirstScan && basename(path) === IGNORE_FILE;
      }
      if (performance.now() < yieldAt) continue;
      await setImmediate(undefined, { signal });
      yieldAt = performance.now() + TIME_SLICE_MS;
    }
    await this.store.flush();
    return differences;
  }

  /** Returns a file or directory at or under `path` whose content the baseline lacks. */
  findUncoveredPath(path: string, includeIgnored: boolean): string | undefined {
    if (!lstatIfExists(path)) return undefined;
    if (!this.findRoot(path)) return path;
    for (const [filePath, { omitted }] of this.versions) if (omitted && isWithin(path, filePath)) return filePath;
    const [ignoredPath] = includeIgnored ? this.tree.listIgnoredPaths(path) : [];
    return ignoredPath && (isWithin(ignoredPath, path) ? path : ignoredPath);
  }

  close(): void {
    this.tree.close();
    this.store.close();
  }

  private findRoot(path: string): string | undefined {
    return this.roots.find((root) => isWithin(root, path));
  }

  private createTree(): WorkspaceTree {
    const ownDirectories = [getStatePath(), getConfigPath(), getCachePath()].map(resolveRealPath);
    return new WorkspaceTree(this.roots, ownDirectories, this.limits);
  }

  private readVersion(path: string, stats: Stats): FileVersion | undefined {
    const { mode, ino, size, mtimeMs, ctimeMs } = stats;
    const stamp = `${ino}-${size}-${mtimeMs}-${ctimeMs}`;
    const stored = this.store.entries.get(path);
    if (stored?.hash && stored.stamp === stamp) return { hash: stored.hash, mode, entry: stored };

    const omit = (omitted: Change['omitted']): FileVersion => ({ hash: `${ino}-${size}-${mtimeMs}`, mode, omitted });
    if (isSecretPath(path.slice(this.findRoot(path)?.length))) return omit('secret');
    if (size > this.limits.maxFileBytes) return omit('size');
    let content: Buffer | undefined;
    try {
      content = readFileState(path, stats)?.content;
    } catch (error) {
      if (getErrorCode(error) !== 'ENOENT') return omit('unreadable');
    }
    if (!content) return undefined;
    const entry = this.store.saveEntry(path, isRecentlyChanged(stats, this.scannedAt) ? '' : stamp, mode, content);
    return { hash: entry.hash as string, mode, entry };
  }
}
