// A process id alone does not identify a process, because the operating system reuses ids.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { getErrorCode } from './errors';

/** Covers the resolution of process start times and file timestamps. */
const START_TIME_TOLERANCE_MS = 2000;
const QUERY_TIMEOUT_MS = 5000;
/** Linux reports start times to user space in ticks of 10 ms. */
const TICK_MS = 10;
const IS_LINUX = process.platform === 'linux';

/** Returns the start time of `pid` in ticks since boot, or `undefined` if it has exited or is a zombie. */
function readStartTicks(pid: number): number | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    // The fields after the parenthesised command name start at field 3 (state); field 22 is the start time.
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return fields[0] === 'Z' ? undefined : Number(fields[19]);
  } catch {
    return undefined;
  }
}

/** Unlike a wall-clock start time, this value does not change when the system clock is set. */
function getLinuxIdentity(pid: number): string {
  const bootId = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').slice(0, 8);
  return `${pid}-${bootId}${readStartTicks(pid)}`;
}

/** Returns the start time of `pid` in epoch milliseconds, or `NaN` if the system does not report it. */
function queryStartTime(pid: number): number {
  if (IS_LINUX) return Date.now() - uptime() * 1000 + (readStartTicks(pid) ?? Infinity) * TICK_MS;
  const options = { encoding: 'utf8', timeout: QUERY_TIMEOUT_MS, windowsHide: true, stdio: 'pipe' } as const;
  try {
    if (process.platform === 'win32') {
      const shell = `${process.env.SystemRoot ?? 'C:\\Windows'}\\System32\\WindowsPowerShell\\v1.0\\powershell.exe`;
      const script = `(Get-Process -Id ${pid}).StartTime.ToString('o')`;
      return Date.parse(execFileSync(shell, ['-NoProfile', '-Command', script], options).trim());
    }
    const env = { TZ: 'UTC', LC_ALL: 'C' };
    return Date.parse(`${execFileSync('/bin/ps', ['-o', 'lstart=', '-p', `${pid}`], { ...options, env }).trim()} UTC`);
  } catch {
    return NaN;
  }
}

/** Whether the process that has id `pid` now was already running at `time` (epoch milliseconds). */
export function isRunningSince(pid: number, time: number): boolean {
  if (!Number.isInteger(pid) || pid <= 0) return false;
  try {
    process.kill(pid, 0);
  } catch (error) {
    if (getErrorCode(error) !== 'EPERM') return false;
  }
  const startTime = queryStartTime(pid) || Date.now() - uptime() * 1000;
  return startTime <= time + START_TIME_TOLERANCE_MS;
}

let ownIdentity: string | undefined;

/** Returns `PID-START`, which no other process on this machine shares. It is valid in a file name. */
export function getProcessIdentity(): string {
  return (ownIdentity ??= IS_LINUX
    ? getLinuxIdentity(process.pid)
    : `${process.pid}-${Math.round(performance.timeOrigin)}`);
}

/** Whether the process whose `getProcessIdentity` returned `identity` is still running. */
export function isProcessRunning(identity: string): boolean {
  const [pid = NaN, startTime = NaN] = identity.split('-').map(Number);
  if (pid === process.pid) return identity === getProcessIdentity();
  return IS_LINUX ? identity === getLinuxIdentity(pid) : isRunningSince(pid, startTime);
}
