import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync } from 'node:fs';
import type { Readable, Writable } from 'node:stream';
import { tryStat } from '../../base/file-system';
import { findOnPath } from '../../base/find-on-path';
import { logError } from '../../base/logger';
import type { Redactor } from '../../base/redaction';
import type { SandboxedCommand } from '../sandbox/sandboxed-command';
import type { ProcessSpec } from '../sandbox/types';
import { addLoginPath } from './login-path';
import { openPipe } from './pipes';
import { buildPowerShellArguments, findPowerShell } from './powershell';

export const SHELL_KIND = process.platform === 'win32' ? 'powershell' : 'posix';

/**
 * Only what would make a command wait for a user. Colour and pager variables stay as the user set them, since tests
 * read them: programs disable both when output is not a terminal, and remaining escapes are stripped from the result.
 */
const NON_INTERACTIVE_ENVIRONMENT = {
  GIT_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
  // The editor sets this for its extensions, and it would break any Electron program that a command starts.
  ELECTRON_RUN_AS_NODE: undefined,
};

/** Python buffers a pipe, which would hide a running job's output. The user's own value takes precedence. */
const DEFAULT_ENVIRONMENT = { PYTHONUNBUFFERED: '1' };

/** An idle shell keeps its directory in use, which blocks an unmount. */
const SPARE_LIFETIME_MS = 60_000;

let shellPath: string | undefined;

export function findShell(): string {
  return SHELL_KIND === 'posix' ? (findOnPath('bash') ?? '/bin/sh') : findPowerShell().path;
}

/**
 * Reads the command as one quoted line in which `$1` is a line break. As an argument, the command would make every
 * `pgrep -f` or `pkill -f` in it match this shell. One stream keeps errors in their place among the output.
 */
const POSIX_SCRIPT =
  'IFS= read -r lw_line || exit; exec </dev/null 2>&1; eval "lw_line=$lw_line"; shift; eval "$lw_line"';

const quoteAsLine = (command: string): string =>
  `'${command.replaceAll("'", String.raw`'\''`).replaceAll('\n', () => `'"$1"'`)}'\n`;

export interface SpawnedShell {
  child: ChildProcess;
  streams: Readable[];
}

/** Starts a process with no terminal, as the leader of its own process group. */
function spawnProcess({ program, args, env, descriptorInput }: ProcessSpec, cwd: string): SpawnedShell {
  const pipe = openPipe();
  const output = pipe?.writeEnd ?? 'pipe';
  const isPosix = SHELL_KIND === 'posix';
  try {
    const child = spawn(program, args, {
      cwd,
      env,
      stdio: [isPosix ? 'pipe' : 'ignore', output, output, ...(descriptorInput ? ['pipe' as const] : [])],
      detached: isPosix,
      windowsHide: true,
    });
    // A process that exits before reading its input reports the cause in its output.
    child.stdin?.on('error', () => {});
    (child.stdio[3] as Writable | undefined)?.on('error', () => {}).end(descriptorInput);
    return { child, streams: pipe ? [pipe.reader] : [child.stdout!, child.stderr!] };
  } finally {
    if (pipe) closeSync(pipe.writeEnd);
  }
}

/** Identifies what a shell inherits at its start. A command may have replaced the directory at `cwd`. */
const getShellKey = ({ env }: ProcessSpec, cwd: string): string => JSON.stringify([cwd, tryStat(cwd)?.ino, env]);

/** Starts commands with no input and no profile. Starting the shell is most of a short command's time, so it can precede the command. */
export class ShellLauncher {
  private spare: (SpawnedShell & { key: string }) | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly redactor: Redactor) {}

  launch(command: string, cwd: string, sandbox?: SandboxedCommand): SpawnedShell {
    // A shell drops the character, and would then run a command other than the approved one.
    if (command.includes('\0')) throw new Error('it contains a NUL character');
    const spec = this.buildSpec(command);
    const spare = sandbox ? undefined : this.takeSpare(getShellKey(spec, cwd));
    const shell = spare ?? spawnProcess(sandbox?.wrap(spec) ?? spec, cwd);
    shell.child.stdin?.end(quoteAsLine(command));
    return shell;
  }

  /** Starts a shell for the next unsandboxed command, after the work in progress has sent its request. */
  scheduleSpare(cwd: string): void {
    if (SHELL_KIND !== 'posix' || this.spare) return;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.startSpare(cwd));
  }

  discardSpare(): void {
    clearTimeout(this.timer);
    this.spare?.child.stdin?.end();
    this.spare?.streams.forEach((stream) => stream.resume());
    this.spare = undefined;
  }

  private startSpare(cwd: string): void {
    try {
      const spec = this.buildSpec('');
      this.spare = { key: getShellKey(spec, cwd), ...spawnProcess(spec, cwd) };
      this.spare.child.on('error', () => {});
      this.timer = setTimeout(() => this.discardSpare(), SPARE_LIFETIME_MS);
    } catch (error) {
      logError('Starting a spare shell failed', error);
    }
  }

  private takeSpare(key: string): SpawnedShell | undefined {
    const { spare } = this;
    const isUsable = spare?.key === key && spare.child.pid && (spare.child.exitCode ?? spare.child.signalCode) === null;
    if (isUsable) this.spare = undefined;
    this.discardSpare();
    return isUsable ? spare : undefined;
  }

  private buildSpec(command: string): ProcessSpec {
    const program = (shellPath ??= findShell());
    const env = {
      ...DEFAULT_ENVIRONMENT,
      ...addLoginPath(this.redactor.createChildEnvironment()),
      ...NON_INTERACTIVE_ENVIRONMENT,
    };
    if (SHELL_KIND !== 'posix') return { program, args: buildPowerShellArguments(command), env };
    // Over SSH, or with a socket as its input, bash would read ~/.bashrc even for one command.
    return { program, args: [...(program.endsWith('bash') ? ['--norc'] : []), '-c', POSIX_SCRIPT, program, '\n'], env };
  }
}
