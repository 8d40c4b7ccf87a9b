import { UserError } from '../../base/errors';
import type { Redactor } from '../../base/redaction';
import { truncateToLine } from '../../base/text';
import { Job, type JobContext } from './jobs';
import { ShellLauncher } from './launch';
import { killTree } from './process-tree';

/** Minimum interval between notifications of new output. */
const NOTIFY_INTERVAL_MS = 250;
const MAX_COMMAND_CHARS = 80;

/** Formats `jobs` as `"npm run dev", "tsc --watch"`. */
export function formatJobList(jobs: Job[]): string {
  return jobs.map(({ command }) => JSON.stringify(truncateToLine(command, MAX_COMMAND_CHARS))).join(', ');
}

/** The shell commands of one session and its sub-agents. Handles are unique only within a log, hence `logId`. */
export class JobTable {
  /** Jobs that still have a process. */
  private readonly running = new Set<Job>();
  /** Jobs that outlived their tool call and whose end has not been reported to the model. */
  private readonly background = new Set<Job>();
  private readonly killAll = (): void => this.running.forEach((job) => killTree(job.pid));
  private readonly listeners = new Set<() => void>();
  private notifyTimer: NodeJS.Timeout | undefined;
  private readonly scheduleNotification = (): void => {
    this.notifyTimer ??= setTimeout(() => {
      this.notifyTimer = undefined;
      for (const listener of this.listeners) listener();
    }, NOTIFY_INTERVAL_MS).unref();
  };

  private readonly launcher: ShellLauncher;

  constructor(private readonly redactor: Redactor) {
    this.launcher = new ShellLauncher(redactor);
  }

  async startJob(command: string, cwd: string, context: JobContext): Promise<Job> {
    const job = await Job.start(command, cwd, context, this.launcher, this.redactor);
    if (!this.running.size) process.on('exit', this.killAll);
    this.running.add(job);
    job.onExited = () => {
      this.running.delete(job);
      if (!this.running.size) process.off('exit', this.killAll);
      if (!job.sandbox) this.launcher.scheduleSpare(cwd);
    };
    return job;
  }

  /** Call after reporting `job` to the model. An unfinished job stays available to `getJob`. */
  markReported(job: Job): void {
    if (job.finished) return void this.background.delete(job);
    this.background.add(job);
    job.listeners.add(this.scheduleNotification);
    this.scheduleNotification();
  }

  /** Calls `listener` after a background job starts, prints or ends. */
  subscribe(listener: () => void): void {
    this.listeners.add(listener);
  }

  /** The unfinished background jobs of the session and its sub-agents. */
  listRunningJobs(): Job[] {
    return [...this.background].filter((job) => !job.finished);
  }

  listBackgroundJobs(logId: string): Job[] {
    return [...this.background].filter((job) => job.sessionId === logId);
  }

  getJob(logId: string, handle: string): Job {
    const jobs = this.listBackgroundJobs(logId);
    const job = jobs.find((candidate) => candidate.handle === handle);
    if (job) return job;
    const handles = jobs.map((other) => other.handle).join(', ') || 'none';
    throw new UserError(
      'job_not_found',
      `No job ${handle} is running (jobs: ${handles}). read_tool_result has the output of one that ended.`,
    );
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.running].map((job) => job.stop()));
    for (const job of this.background) this.markReported(job);
    this.launcher.discardSpare();
  }
}
