// Node gives a child sockets for its output, and Linux cannot open a socket by a name such as /dev/stderr. Making a
// real pipe takes a run of mkfifo, so each one is kept and used again once its command has closed it.
import { execFileSync } from 'node:child_process';
import { closeSync, constants, mkdtempSync, openSync, rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findOnPath } from '../../base/find-on-path';
import { createHelperEnvironment } from '../helper-environment';

const READING = constants.O_RDONLY | constants.O_NONBLOCK;

/** Descriptors of unlinked, empty FIFOs that have no writer. */
const idle: number[] = [];

function createPipe(): number {
  const directory = mkdtempSync(join(tmpdir(), 'longwick-'));
  try {
    const path = join(directory, 'pipe');
    execFileSync(findOnPath('mkfifo') ?? '/usr/bin/mkfifo', [path], {
      env: createHelperEnvironment(),
      stdio: 'ignore',
    });
    return openSync(path, READING);
  } finally {
    rmSync(directory, { recursive: true });
  }
}

/** The caller closes `writeEnd`. Returns undefined on platforms other than Linux, or if no pipe can be created. */
export function openPipe(): { reader: Socket; writeEnd: number } | undefined {
  if (process.platform !== 'linux') return undefined;
  const opened: number[] = [];
  try {
    opened.push(idle.pop() ?? createPipe());
    for (const flags of [READING, constants.O_WRONLY]) opened.push(openSync(`/proc/self/fd/${opened[0]}`, flags));
  } catch {
    // Falls back to sockets, so that commands still run on a full disk.
    opened.forEach((descriptor) => closeSync(descriptor));
    return undefined;
  }
  const [pipe, fd, writeEnd] = opened as [number, number, number];
  const reader = new Socket({ fd, writable: false });
  // A pipe that has not reached end of file may still have a writer, so it is not reused.
  reader.on('close', () => (reader.readableEnded ? idle.push(pipe) : closeSync(pipe)));
  return { reader, writeEnd };
}
