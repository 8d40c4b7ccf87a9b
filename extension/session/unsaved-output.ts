// A run that is not saved stores its tool output in a directory of its own, named after its process. It cannot use the
// session's directory, because a saved run of the same session allocates the same handles.
import { linkSync, mkdirSync, readdirSync, rmSync, existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { PRIVATE_DIRECTORY_OPTIONS, getStatePath } from '../base/directories';
import { logError } from '../base/logger';
import { isProcessRunning } from '../base/process-identity';
import type { SessionLog } from './log';
import { getToolResultsDirectory, UNSAVED_OUTPUT_PREFIX } from './store';

/** Makes the saved output of `log` readable in an unsaved continuation, by hard links. */
export function linkSavedOutput(log: SessionLog): void {
  const directory = getToolResultsDirectory(log.outputId);
  for (const { stored } of [...log.getEventsByType('tool_result'), ...log.getEventsByType('note')]) {
    const source = stored && join(getToolResultsDirectory(log.id), basename(stored));
    if (!source || !existsSync(source)) continue;
    try {
      mkdirSync(directory, PRIVATE_DIRECTORY_OPTIONS);
      linkSync(source, join(directory, basename(source)));
    } catch (error) {
      // The handle then resolves to the preview in the log, as for pruned output.
      logError('Linking saved tool output failed', error);
    }
  }
}

/** Removes the output of unsaved runs whose process was killed before it could do so. */
export function removeOrphanedOutput(): void {
  const root = getStatePath('tool-results');
  try {
    for (const name of existsSync(root) ? readdirSync(root) : []) {
      const [prefix, identity = ''] = name.split('_');
      if (prefix === UNSAVED_OUTPUT_PREFIX && !isProcessRunning(identity))
        rmSync(join(root, name), { recursive: true, force: true });
    }
  } catch (error) {
    logError('Removing orphaned tool output failed', error);
  }
}
