// Runs a command to completion with standard input and separate output streams, as hooks need.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { findShell, SHELL_KIND } from './launch';
import { buildPowerShellArguments } from './powershell';
import { terminateTree } from './process-tree';
import { setGroupWatched } from './watchdog';

/** For each stream. The rest is read and discarded. */
const MAX_OUTPUT_CHARS = 4_000_000;
/** How long output is awaited after the exit, since a background child can keep the pipes open. */
const DRAIN_TIMEOUT_MS = 200;

export interface ProcessRequest {
  command: string;
  /** If set, `command` is a program, and no shell is used. */
  args?: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  input: string;
  /** Terminates the process and its descendants. */
  signal: AbortSignal;
}

export interface ProcessResult {
  /** `null` if a signal ended the process. */
  exitCode: number | null;
  stdout: string;
  stderr: string;
}

function collectText(stream: Readable): () => string {
  let text = '';
  let discardedChars = 0;
  stream.setEncoding('utf8').on('data', (chunk: string) => {
    if (text.length < MAX_OUTPUT_CHARS) text += chunk;
    else discardedChars += chunk.length;
  });
  // The partial last line is dropped, because a cut secret could no longer be redacted.
  return () =>
    discardedChars
      ? `${text.slice(0, text.lastIndexOf('\n') + 1)}[Output over ${MAX_OUTPUT_CHARS} characters was discarded.]`
      : text;
}

function buildShellArguments(shell: string, command: string): string[] {
  if (SHELL_KIND === 'powershell') return buildPowerShellArguments(command);
  return [...(shell.endsWith('bash') ? ['--norc'] : []), '-c', command];
}

/** Rejects if the process cannot start, or with the reason of an aborted `signal`. */
export async function runWithInput({ command, args, cwd, env, input, signal }: ProcessRequest): Promise<ProcessResult> {
  signal.throwIfAborted();
  const program = args ? command : findShell();
  const child = spawn(program, args ?? buildShellArguments(program, command), {
    cwd,
    env,
    detached: SHELL_KIND === 'posix',
    windowsHide: true,
  });
  const [getStdout, getStderr] = [collectText(child.stdout), collectText(child.stderr)];
  const closed = new Promise((resolve) => child.on('close', resolve));
  // The process may exit without reading its input.
  child.stdin.on('error', () => {}).end(input);
  const { pid } = child;
  if (pid) setGroupWatched(pid, true);
  try {
    const [exitCode] = await once(child, 'exit', { signal });
    await Promise.race([closed, sleep(DRAIN_TIMEOUT_MS)]);
    return { exitCode, stdout: getStdout(), stderr: getStderr() };
  } catch (error) {
    if (pid) await terminateTree(pid);
    throw signal.aborted ? signal.reason : error;
  } finally {
    if (pid) setGroupWatched(pid, false);
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
  }
}
