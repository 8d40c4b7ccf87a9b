import { closeSync, mkdirSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { lstat, readdir, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { getToolResultsDirectory } from '../session/store';
import { PRIVATE_FILE_OPTIONS, PRIVATE_DIRECTORY_OPTIONS, getStatePath } from '../base/directories';
import type { Settings } from '../settings/schema';

const HOUR_MS = 3_600_000;
/** Pruning visits every session's files, so it does not run for each new one. */
const PRUNE_INTERVAL_MS = 600_000;

let lastPrune = { rule: '', at: 0 };

export function getOutputPath(sessionId: string, name: string): string {
  return join(getToolResultsDirectory(sessionId), basename(name));
}

async function pruneOutputFiles(root: string, olderThan: number): Promise<void> {
  for (const name of await readdir(root, { recursive: true })) {
    const path = join(root, name);
    const stats = await lstat(path).catch(() => undefined);
    if (stats?.isFile() && stats.mtimeMs < olderThan) await rm(path, { force: true }).catch(() => {});
  }
}

function pruneInBackground(hours: number): void {
  const root = getStatePath('tool-results');
  const rule = `${hours} ${root}`;
  const now = Date.now();
  if (!hours || (rule === lastPrune.rule && now - lastPrune.at < PRUNE_INTERVAL_MS)) return;
  lastPrune = { rule, at: now };
  // What could not be removed now is tried again next time.
  pruneOutputFiles(root, now - hours * HOUR_MS).catch(() => {});
}

/** Creates an owner-only file for a result and returns its descriptor. */
export function createOutputFile(sessionId: string, name: string, settings: Settings): number {
  mkdirSync(getToolResultsDirectory(sessionId), PRIVATE_DIRECTORY_OPTIONS);
  pruneInBackground(settings['toolOutput.retentionHours']);
  return openSync(getOutputPath(sessionId, name), 'w', PRIVATE_FILE_OPTIONS.mode);
}

/** Returns the file name, or undefined if the write fails. */
export function storeResult(sessionId: string, handle: string, text: string, settings: Settings): string | undefined {
  const name = `${handle}.txt`;
  let descriptor: number | undefined;
  try {
    descriptor = createOutputFile(sessionId, name, settings);
    writeFileSync(descriptor, text);
    return name;
  } catch {
    if (descriptor !== undefined) rmSync(getOutputPath(sessionId, name), { force: true });
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
