// A boolean choice stored as the existence of an empty file, so that concurrent processes need no lock.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { PRIVATE_DIRECTORY_OPTIONS, PRIVATE_FILE_OPTIONS } from './directories';

export function setMarkerFile(path: string, isSet: boolean): void {
  if (!isSet) return rmSync(path, { force: true });
  mkdirSync(dirname(path), PRIVATE_DIRECTORY_OPTIONS);
  writeFileSync(path, '', PRIVATE_FILE_OPTIONS);
}
