import { accessSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';

/** Unlike `existsSync`, accepts the app execution aliases of Microsoft Store programs, on which `stat` fails. */
function isAccessible(path: string): boolean {
  try {
    accessSync(path);
    return true;
  } catch {
    return false;
  }
}

/** Skips relative `PATH` entries, which would let a workspace supply `program`. */
export function findOnPath(program: string): string | undefined {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .filter((directory) => isAbsolute(directory))
    .map((directory) => join(directory, program))
    .find(isAccessible);
}
