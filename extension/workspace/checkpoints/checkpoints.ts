// Takes a checkpoint before and after each command that may write, and records the difference in the session.
import { raceWithAbort } from '../../base/abort';
import { getErrorMessage } from '../../base/errors';
import { isWithin } from '../../base/file-system';
import { logError } from '../../base/logger';
import { isProcessRunning } from '../../base/process-identity';
import type { SessionLog } from '../../session/log';
import { getBaselineDirectory } from '../../session/store';
import { resolveRealPath } from '../paths';
import { waitForSnapshotFlush } from '../snapshots';
import type { Workspace } from '../types';
import { recordDifferences } from './attribution';
import type { Baseline } from './baseline';
import { CHECKPOINT_LIMITS, WorkspaceTooLargeError } from './limits';
import {
  HEARTBEAT_MS,
  readMarker,
  removeMarker,
  type ReportedWrite,
  touchMarker,
  writeMarker,
} from './running-commands';

/** The first scan starts this long after the first request, so that it does not delay sending that request. */
const FIRST_SCAN_DELAY_MS = 200;
/** A scan that began longer ago than this is too old to be the next command's checkpoint. */
const MAX_SHARED_SCAN_AGE_MS = 1000;
/** If the session was idle for longer while a job ran, the user has probably changed files too. */
const MAX_EXCLUSIVE_IDLE_MS = 30_000;
/** Changes up to this long after the last heartbeat of a killed process are credited to its command. */
const HEARTBEAT_TOLERANCE_MS = 2 * HEARTBEAT_MS;

export interface CheckpointHost {
  log: SessionLog;
  isEnabled(): boolean;
  warn(text: string): void;
}

export interface UnavailableReason {
  code: 'off' | 'too_large' | 'failed';
  message: string;
}

export interface TrackedCommand {
  callId: string;
  text: string;
  /** Set once the command has outlived its tool call. */
  isBackground?: boolean;
}

/** The checkpoints of one session and its sub-agents. A failure does not reject: it disables them with a warning. */
export class Checkpoints {
  limits = CHECKPOINT_LIMITS;
  private baseline: Baseline | undefined;
  private failure: UnavailableReason | undefined;
  private readonly commands = new Set<TrackedCommand>();
  private readonly abortController = new AbortController();
  private queue: Promise<unknown> = Promise.resolve();
  /** The scan after a command, while it overlaps the next request. */
  private overlappingScan: Promise<void> | undefined;
  /** Whether a write was reported during the latest scan, which may have missed it. */
  private hasMissedWrite = false;
  private firstScanTimer: NodeJS.Timeout | undefined;
  private heartbeatTimer: NodeJS.Timeout | undefined;
  private idleSince: number | undefined;

  constructor(
    private readonly workspace: Workspace,
    private readonly host?: CheckpointHost,
  ) {}

  get isEnabled(): boolean {
    return Boolean(this.host?.log.file && this.workspace.trusted && this.workspace.folders[0] && this.host.isEnabled());
  }

  /** The number of files in the latest checkpoint. */
  get fileCount(): number {
    return this.baseline?.fileCount ?? 0;
  }

  /** Waits for the first scan. */
  async getUnavailableReason(): Promise<UnavailableReason | undefined> {
    if (!this.isEnabled) return { code: 'off', message: 'Checkpoints are off.' };
    if (this.overlappingScan) return undefined;
    await this.enqueue((baseline) => (baseline.scannedAt ? undefined : this.synchronize(baseline)));
    return this.failure;
  }

  /** Returns a path at or under one of `paths` that undo could not restore. */
  async findUncoveredPath(paths: string[], options: { includeIgnored: boolean }): Promise<string | undefined> {
    const uncoveredPaths = await this.enqueue(async (baseline) => {
      await this.synchronize(baseline);
      return paths.map((path) => baseline.findUncoveredPath(path, options.includeIgnored));
    });
    return (uncoveredPaths ?? paths).find(Boolean);
  }

  /** Records what happened while the session was idle or its process dead. Call before a turn or a restore. */
  async recordPendingChanges(): Promise<void> {
    if (!this.host?.log.file) return;
    if (!this.commands.size) await this.recoverKilledCommand();
    await this.recordJobChanges();
  }

  /** Schedules the first scan, so that it overlaps the model's first response. */
  beginTurn(): void {
    this.idleSince = undefined;
    if (this.firstScanTimer || !this.isEnabled) return;
    this.firstScanTimer = setTimeout(() => void this.getUnavailableReason(), FIRST_SCAN_DELAY_MS).unref();
  }

  /** Records what background jobs have changed so far, and makes the turn's snapshots durable. */
  async endTurn(): Promise<void> {
    await this.recordJobChanges();
    if (this.host) await waitForSnapshotFlush(this.host.log);
    this.idleSince = Date.now();
  }

  /** Records what commands have changed so far. Call before any other writer. */
  async recordJobChanges(): Promise<void> {
    await this.overlappingScan;
    if (this.commands.size) await this.enqueue((baseline) => this.synchronize(baseline));
  }

  /** Rejects as soon as `signal` aborts, because the first scan of a large workspace takes seconds. */
  async beginCommand(command: TrackedCommand, signal: AbortSignal): Promise<void> {
    // A scan that is still running ends just before the command starts, as a new one would.
    const isScanRunning = Boolean(this.overlappingScan);
    const started = this.enqueue(async (baseline) => {
      const isCurrent = !this.hasMissedWrite && !baseline.hasStaleRules;
      if (!isScanRunning || !isCurrent || Date.now() - baseline.scannedAt > MAX_SHARED_SCAN_AGE_MS)
        return this.synchronize(baseline, () => this.commands.add(command));
      this.commands.add(command);
      this.updateMarker(baseline, []);
    });
    await raceWithAbort(started, signal).catch((error: unknown) => {
      void started.then(() => this.commands.delete(command) && !this.commands.size && this.stopTracking());
      throw error;
    });
  }

  /** Records the changes so far. If `isRunning`, the command stays tracked as a background job. */
  async recordCommand(command: TrackedCommand, isRunning: boolean): Promise<void> {
    if (!this.commands.has(command)) return;
    const updateCommands = (): unknown => (isRunning ? (command.isBackground = true) : this.commands.delete(command));
    await this.enqueue((baseline) => this.synchronize(baseline, updateCommands), true);
  }

  /** Like `recordCommand`, but in a large workspace it returns at once, so that the scan overlaps the next request. */
  async recordCommandConcurrently(command: TrackedCommand, isRunning: boolean): Promise<void> {
    if (this.fileCount < this.limits.minConcurrentFileCount) return this.recordCommand(command, isRunning);
    const scan = (this.overlappingScan = this.recordCommand(command, isRunning).then(() => {
      if (this.overlappingScan === scan) this.overlappingScan = undefined;
    }));
  }

  async close(): Promise<void> {
    clearTimeout(this.firstScanTimer);
    await this.overlappingScan;
    for (const command of this.commands) await this.recordCommand(command, false);
    this.abortController.abort();
    await this.queue;
    this.discardBaseline();
  }

  /** Runs operations one at a time. Returns `undefined` if checkpoints are unavailable. */
  private enqueue<Result>(
    operation: (baseline: Baseline) => Result | Promise<Result>,
    evenIfDisabled = false,
  ): Promise<Result | undefined> {
    const result = this.queue.then(async () => {
      try {
        if (this.failure || this.abortController.signal.aborted || !(evenIfDisabled || this.isEnabled))
          return undefined;
        return await operation(await this.loadBaseline());
      } catch (error) {
        return void this.disable(error);
      }
    });
    this.queue = result;
    return result;
  }

  private async createBaseline(roots: string[], time?: number): Promise<Baseline> {
    const { log } = this.host as CheckpointHost;
    const { Baseline } = await import('./baseline');
    const baseline = new Baseline(roots, getBaselineDirectory(log.id), log.redactor, this.limits);
    baseline.store.load(time);
    if (time === undefined) baseline.store.discardObsoletePacks();
    baseline.adoptStoredVersions();
    return baseline;
  }

  private async loadBaseline(): Promise<Baseline> {
    if (this.baseline && this.commands.size) return this.baseline;
    const directories = [...new Set(this.workspace.folders.map(resolveRealPath))];
    const roots = directories.filter((path) => !directories.some((other) => other !== path && isWithin(other, path)));
    if (this.baseline?.roots.join('\0') !== roots.join('\0')) this.discardBaseline();
    return (this.baseline ??= await this.createBaseline(roots));
  }

  /** Scans, credits the differences to the running commands if there are any, and then calls `updateCommands`. */
  private async synchronize(baseline: Baseline, updateCommands?: () => unknown): Promise<void> {
    const { log } = this.host as CheckpointHost;
    const { signal } = this.abortController;
    const command = [...this.commands].at(-1);
    const reportedCount = command ? (readMarker(log.id)?.writes.length ?? 0) : 0;
    const differences = command ? await baseline.scan(signal) : await baseline.refresh(signal);
    const marker = command && readMarker(log.id);
    if (command && differences) {
      const wasIdle = Date.now() - (this.idleSince ?? Infinity) > MAX_EXCLUSIVE_IDLE_MS;
      recordDifferences(log, baseline, differences, {
        callId: command.callId,
        commandText: [...this.commands].map(({ text }) => text).join(' '),
        startedAt: marker?.startedAt ?? 0,
        writes: marker?.writes ?? [],
        isShared: wasIdle || Boolean(marker?.hasOverlap),
      });
    }
    updateCommands?.();
    const missedWrites = marker?.writes.slice(reportedCount) ?? [];
    this.hasMissedWrite = missedWrites.length > 0;
    this.updateMarker(baseline, missedWrites);
  }

  private updateMarker({ roots }: Baseline, writes: ReportedWrite[]): void {
    const { log } = this.host as CheckpointHost;
    const commands = [...this.commands];
    const callId = commands.at(-1)?.callId;
    if (callId === undefined) return this.stopTracking();
    const isBackground = commands.every((command) => command.isBackground);
    writeMarker(log.id, { roots, callId, startedAt: Date.now(), isBackground }, writes);
    this.heartbeatTimer ??= setInterval(() => touchMarker(log.id), HEARTBEAT_MS).unref();
  }

  /** Records the changes of a command whose process was killed before the checkpoint after it. */
  private async recoverKilledCommand(): Promise<void> {
    const { log } = this.host as CheckpointHost;
    const marker = readMarker(log.id);
    if (!marker || isProcessRunning(marker.owner)) return;
    let baseline: Baseline | undefined;
    try {
      baseline = await this.createBaseline(marker.roots, marker.startedAt);
      const differences = (await baseline.scan(this.abortController.signal)).filter(({ stats }) => {
        const changedAt = stats?.ctimeMs ?? marker.startedAt;
        return changedAt > marker.startedAt - HEARTBEAT_MS && changedAt < marker.heartbeatAt + HEARTBEAT_TOLERANCE_MS;
      });
      // The store has no entry for an omitted file, so an old one would appear to be new.
      const restorable = differences.filter(({ before, after }) => before ?? !after?.omitted);
      recordDifferences(log, baseline, restorable, { ...marker, commandText: '', isShared: true });
    } catch (error) {
      logError('Recording the changes of an interrupted command failed', error);
    } finally {
      baseline?.close();
      removeMarker(log.id);
    }
  }

  private stopTracking(): void {
    if (this.heartbeatTimer && this.host) removeMarker(this.host.log.id);
    clearInterval(this.heartbeatTimer);
    this.heartbeatTimer = undefined;
    this.commands.clear();
  }

  private discardBaseline(): void {
    this.stopTracking();
    this.baseline?.close();
    this.baseline = undefined;
  }

  private disable(error: unknown): void {
    this.discardBaseline();
    if (this.abortController.signal.aborted) return;
    logError('Checkpoint failed', error);
    const message = `Checkpoints are unavailable, so undo does not cover changes made by commands: ${getErrorMessage(error).replace(/\.$/, '')}.`;
    this.failure = { code: error instanceof WorkspaceTooLargeError ? 'too_large' : 'failed', message };
    this.host?.warn(message);
  }
}
