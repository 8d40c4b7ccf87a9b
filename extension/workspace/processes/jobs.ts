import { once, setMaxListeners } from 'node:events';
import { existsSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { getErrorCode, getErrorMessage, UserError } from '../../base/errors';
import { type Redactor, StreamRedactor } from '../../base/redaction';
import type { SessionLog } from '../../session/log';
import type { Settings } from '../../settings/schema';
import type { ShellLauncher, SpawnedShell } from './launch';
import type { SandboxedCommand } from '../sandbox/sandboxed-command';
import { OutputLog } from './output-log';
import { terminateTree, isProcessGroupAlive } from './process-tree';
import { normalizeTerminalOutput } from './terminal-output';
import { setGroupWatched } from './watchdog';

/** A command is stopped at this output size, so that it cannot fill the disk. */
const MAX_LOG_CHARS = 2_000_000_000;
/** Output that stays open this long after the shell exits belongs to a surviving child process. */
const LINGER_MS = 250;
/**
 * A process group id can be reused once the group is empty, so a group that outlives its shell is polled until then.
 */
const WATCH_GROUP_MS = 1000;
const RECENT_OUTPUT_BYTES = 2000;

export type JobEnding =
  | `exit ${number}`
  | `killed by ${NodeJS.Signals}`
  | 'stopped'
  | 'stopped by the user'
  | `stopped after ${number} GB of output`;

/** The tool call that starts a job. Aborting `signal` stops the job. */
export interface JobContext {
  log: SessionLog;
  handle: string;
  settings: Settings;
  signal: AbortSignal;
  /** Confines the command. The job closes it. */
  sandbox?: SandboxedCommand;
}

/** One command, from its start until the last of its processes is gone. */
export class Job {
  readonly sessionId: string;
  readonly handle: string;
  readonly startedAt = Date.now();
  readonly output: OutputLog;
  readonly sandbox: SandboxedCommand | undefined;
  /** Set once the shell has exited or is being stopped. */
  ending: JobEnding | undefined;
  /** Whether the output streams are closed. */
  finished = false;
  /** How much of the output the model has been given. */
  reportedChars = 0;
  /** Whether a note has told the model that the job ended. */
  isEndAnnounced = false;
  /** Called on new output and when `shellEnded` becomes true. */
  readonly listeners = new Set<() => void>();
  /** Called once no process of the job remains. */
  onExited: (() => void) | undefined;
  /** Resolves once no process of the job remains. */
  readonly exited: Promise<void>;
  hasProcesses = true;
  private lingering = false;
  private stopping: Promise<void> | undefined;
  private readonly streams: Readable[];
  private readonly closed: Promise<void>;
  private readonly markExited: () => void;

  static async start(
    command: string,
    cwd: string,
    context: JobContext,
    launcher: ShellLauncher,
    redactor: Redactor,
  ): Promise<Job> {
    try {
      const launched = launcher.launch(command, cwd, context.sandbox);
      if (launched.child.pid === undefined) await once(launched.child, 'spawn');
      return new Job(launched, launched.child.pid as number, command, context, redactor);
    } catch (error) {
      context.sandbox?.close();
      const tooLong = ['E2BIG', 'ENAMETOOLONG'].includes(getErrorCode(error) ?? '');
      if (tooLong)
        throw new UserError(
          'command_too_long',
          'The command is too long for the system. Write it to a file and run that.',
          { cause: error },
        );
      const cause = existsSync(cwd) ? getErrorMessage(error) : `the folder ${cwd} no longer exists`;
      throw new UserError('spawn_failed', `The command could not start: ${cause}.`, { cause: error });
    }
  }

  private constructor(
    { child, streams }: SpawnedShell,
    readonly pid: number,
    readonly command: string,
    { log, handle, settings, signal, sandbox }: JobContext,
    private readonly redactor: Redactor,
  ) {
    this.sessionId = log.id;
    this.handle = handle;
    this.sandbox = sandbox;
    this.streams = streams;
    this.output = new OutputLog(log.outputId, handle, settings);
    setGroupWatched(pid, true);
    // Stopping a turn also ends the jobs that it started, but not those of earlier turns.
    const stop = (): void => void this.stop();
    setMaxListeners(0, signal);
    signal.addEventListener('abort', stop);
    let resolveExited: () => void;
    this.exited = new Promise((resolve) => (resolveExited = resolve));
    this.markExited = () => {
      if (this.hasProcesses) setGroupWatched(pid, false);
      this.hasProcesses = false;
      this.onExited?.();
      resolveExited();
      signal.removeEventListener('abort', stop);
    };

    const streamRedactors = streams.map((stream) => {
      const streamRedactor = new StreamRedactor(redactor);
      stream.setEncoding('utf8').on('data', (chunk: string) => this.appendOutput(streamRedactor.push(chunk)));
      return streamRedactor;
    });
    let linger: NodeJS.Timeout | undefined;
    child.on('exit', (code, killedBy) => {
      this.ending ??= killedBy ? `killed by ${killedBy}` : `exit ${code as number}`;
      linger = setTimeout(() => setImmediate(() => this.startLingering()), LINGER_MS);
    });
    const closing = [child, ...streams].map((part) => new Promise((resolve) => part.once('close', resolve)));
    this.closed = Promise.all(closing).then(() => {
      clearTimeout(linger);
      for (const streamRedactor of streamRedactors) this.output.write(streamRedactor.end());
      this.output.close();
      sandbox?.close();
      this.finished = true;
      this.pollProcessGroup();
      this.notifyListeners();
    });
  }

  /** Whether the call that started it has nothing more to wait for. */
  get shellEnded(): boolean {
    return this.finished || this.lingering;
  }

  /** Unique within a session: the handle, prefixed with the sub-agent's name if one started the job. */
  get id(): string {
    return [...this.sessionId.split('/').slice(1), this.handle].join('/');
  }

  /** Returns the end of the output after the first `skipChars` characters. */
  getRecentOutput(skipChars = 0): string {
    return this.redactor
      .redactText(normalizeTerminalOutput(this.output.getTail(RECENT_OUTPUT_BYTES, skipChars)))
      .trimEnd();
  }

  stop(ending: JobEnding = 'stopped'): Promise<void> {
    if (!this.hasProcesses) return Promise.resolve();
    if (!this.finished) this.ending = ending;
    return (this.stopping ??= this.end());
  }

  private async end(): Promise<void> {
    await terminateTree(this.pid);
    // A daemon outside the process tree may keep the streams open indefinitely.
    const destroyTimer = setTimeout(() => this.streams.forEach((stream) => stream.destroy()), LINGER_MS);
    await this.closed;
    clearTimeout(destroyTimer);
    this.markExited();
  }

  private appendOutput(text: string): void {
    this.output.write(text);
    if (this.output.chars > MAX_LOG_CHARS && !this.stopping) {
      void this.stop(`stopped after ${MAX_LOG_CHARS / 1e9} GB of output`);
    }
    this.notifyListeners();
  }

  private startLingering(): void {
    this.lingering = true;
    this.notifyListeners();
  }

  private pollProcessGroup(): void {
    if (this.hasProcesses && isProcessGroupAlive(this.pid))
      setTimeout(() => this.pollProcessGroup(), WATCH_GROUP_MS).unref();
    else this.markExited();
  }

  private notifyListeners(): void {
    for (const listener of this.listeners) listener();
  }
}
