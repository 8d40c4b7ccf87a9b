import { closeSync, ftruncateSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { getErrorMessage, UserError } from '../base/errors';

type Content = Buffer | string;

function overwriteAndClose(descriptor: number, content: Content): void {
  try {
    writeFileSync(descriptor, content);
    // Truncates only after writing, so that the old text can be restored on a full disk.
    ftruncateSync(descriptor, Buffer.byteLength(content));
  } finally {
    closeSync(descriptor);
  }
}

function restoreFile(path: string, before: Content | undefined): boolean {
  try {
    if (before === undefined) rmSync(path);
    else if (!readFileSync(path).equals(Buffer.from(before))) overwriteAndClose(openSync(path, 'r+'), before);
    return true;
  } catch {
    return false;
  }
}

/** Writes in place, which keeps the file's mode, owner, hard links and mounts. `after` is `null` to delete it. */
export function writeToDisk(path: string, before: Content | undefined, after: Content | null): void {
  let descriptor: number | undefined;
  try {
    if (after === null) return rmSync(path);
    mkdirSync(dirname(path), { recursive: true });
    descriptor = openSync(path, before === undefined ? 'wx' : 'r+');
    overwriteAndClose(descriptor, after);
  } catch (error) {
    const state = descriptor === undefined || restoreFile(path, before) ? 'It is as it was.' : 'It may be damaged.';
    throw new UserError(
      'write_failed',
      `${path} could not be written (${getErrorMessage(error)}). ${state} Check its permissions and the free space.`,
      { cause: error },
    );
  }
}
