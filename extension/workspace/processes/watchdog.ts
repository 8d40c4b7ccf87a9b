// SIGKILL gives this process no chance to stop its commands, so a shell that outlives it does.
import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { logError } from '../../base/logger';

/** Each input line lists the live process groups. End of file means that this process has exited. */
const SCRIPT = 'while read -r line; do groups=$line; done; for group in $groups; do kill -s KILL -- "-$group"; done';

const groupIds = new Set<number>();
let watchdogInput: Socket | undefined;

function startWatchdog(): Socket {
  const child = spawn('/bin/sh', ['-c', SCRIPT], {
    cwd: '/',
    env: {},
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  const onError = (error: Error): void => logError('Process watchdog failed', error);
  child.on('error', onError).unref();
  return (child.stdin as Socket).on('error', onError).unref();
}

function sendGroupIds(): void {
  (watchdogInput ??= startWatchdog()).write(`${[...groupIds].join(' ')}\n`);
}

/** Sets whether the process group `groupId` is killed when this process dies. Windows has no process groups. */
export function setGroupWatched(groupId: number, isWatched: boolean): void {
  if (process.platform === 'win32') return;
  if (isWatched) {
    groupIds.add(groupId);
    sendGroupIds();
  } else {
    groupIds.delete(groupId);
    // The group is empty, so the write can follow the next request.
    setImmediate(sendGroupIds);
  }
}
