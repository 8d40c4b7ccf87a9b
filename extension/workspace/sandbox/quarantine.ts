// A mount protects only a path that exists. A protected path that a command creates is moved away afterwards.
import { spawnSync } from 'node:child_process';
import { chmodSync, cpSync, lstatSync, mkdirSync, mkdtempSync, readlinkSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { getStatePath, PRIVATE_DIRECTORY_OPTIONS } from '../../base/directories';
import { createHelperEnvironment } from '../helper-environment';

/** Includes a symlink's target, because a command can replace a symlink although it cannot write through it. */
export function getPathIdentity(path: string): string {
  return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? `${path}\0${readlinkSync(path)}` : path;
}

/** Moves `paths` into a new directory, which it returns. They are kept because the user may have created one meanwhile. */
export function quarantinePaths(paths: string[]): string {
  mkdirSync(getStatePath('quarantine'), PRIVATE_DIRECTORY_OPTIONS);
  const directory = mkdtempSync(getStatePath('quarantine', `${new Date().toISOString().slice(0, 10)}-`));
  for (const path of paths) {
    if (!lstatSync(path, { throwIfNoEntry: false })) continue;
    // A command may have removed the permissions that the move needs.
    chmodSync(dirname(path), statSync(dirname(path)).mode | 0o700);
    if (!lstatSync(path).isSymbolicLink())
      spawnSync('chmod', ['-R', 'u+rwX', path], { env: createHelperEnvironment() });
    // Special files, such as a FIFO, have no content to keep and cannot be copied.
    const filter = (source: string): boolean => !lstatSync(source).isFIFO() && !lstatSync(source).isSocket();
    cpSync(path, join(directory, path), { recursive: true, verbatimSymlinks: true, filter });
    rmSync(path, { recursive: true });
  }
  return directory;
}
