import { execFile, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { createHelperEnvironment } from '../helper-environment';

/** Delay between SIGTERM and SIGKILL. */
const GRACE_MS = 1000;
const POLL_MS = 20;
const WINDOWS = process.platform === 'win32';

function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch {
    return false;
  }
}

/** Whether anything is left of the process group that `pid` led. Windows has no such groups. */
export function isProcessGroupAlive(pid: number): boolean {
  return !WINDOWS && signalGroup(pid, 0);
}

/** The command's group, and those that its descendants started, as test runners and `timeout` do. */
async function listProcessGroups(pid: number): Promise<number[]> {
  const { stdout } = await promisify(execFile)('ps', ['-A', '-o', 'pid=,ppid=,pgid='], {
    env: createHelperEnvironment(),
  }).catch(() => ({ stdout: '' }));
  const rows = stdout.split('\n').map((row) => row.trim().split(/\s+/).map(Number) as [number, number, number]);
  const groups = new Set([pid]);
  for (const group of groups) {
    const members = new Set(rows.filter((row) => row[2] === group).map((row) => row[0]));
    for (const [, parent, childGroup] of rows) if (members.has(parent)) groups.add(childGroup);
  }
  return [...groups];
}

/** Kills the process group of `pid` synchronously, so it can run in an exit handler. */
export function killTree(pid: number): void {
  if (!WINDOWS) return void signalGroup(pid, 'SIGKILL');
  const taskkill = join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', 'taskkill.exe');
  spawnSync(taskkill, ['/pid', String(pid), '/t', '/f'], { env: createHelperEnvironment(), windowsHide: true });
}

/** Sends SIGTERM to the process groups under `pid`, then SIGKILL after `GRACE_MS`. */
export async function terminateTree(pid: number): Promise<void> {
  if (WINDOWS) return killTree(pid);
  let groups = (await listProcessGroups(pid)).filter((group) => signalGroup(group, 'SIGTERM'));
  for (let waited = 0; groups.length && waited < GRACE_MS; waited += POLL_MS) {
    await sleep(POLL_MS);
    groups = groups.filter(isProcessGroupAlive);
  }
  groups.forEach(killTree);
}
