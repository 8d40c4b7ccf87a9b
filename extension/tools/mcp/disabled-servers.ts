// `/mcp disable` is stored in the state directory, so that it changes no configuration file that a team shares.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { getStatePath } from '../../base/directories';
import { setMarkerFile } from '../../base/marker-file';
import type { ServerDefinition } from './config';

function getMarkerPath({ file, name }: ServerDefinition): string {
  return getStatePath(
    'mcp-disabled',
    createHash('sha256')
      .update(JSON.stringify([file, name]))
      .digest('hex'),
  );
}

export function isServerDisabled(definition: ServerDefinition): boolean {
  return existsSync(getMarkerPath(definition));
}

export function setServerDisabled(definition: ServerDefinition, isDisabled: boolean): void {
  setMarkerFile(getMarkerPath(definition), isDisabled);
}
