// Retains the usage totals of deleted sessions, without any of their text.
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import * as z from 'zod';
import { getStatePath, PRIVATE_DIRECTORY_OPTIONS, PRIVATE_FILE_OPTIONS } from '../base/directories';
import type { SessionListing } from '../session/store';
import { createEmptyScan, scanSchema, scanTranscript } from './transcript-scan';

const DIRECTORY_NAME = 'deleted-usage';
const recordSchema = scanSchema.extend({ project: z.string() });

/** Call before the session is deleted. The record is ignored while the session exists. */
export function archiveSessionUsage({ id, folders }: SessionListing): void {
  const scan = scanTranscript(id, createEmptyScan());
  if (!scan.slots.length) return;
  mkdirSync(getStatePath(DIRECTORY_NAME), PRIVATE_DIRECTORY_OPTIONS);
  const record = JSON.stringify({ ...scan, project: folders[0] ?? '' });
  writeFileAtomic.sync(getStatePath(DIRECTORY_NAME, `${id}.json`), record, PRIVATE_FILE_OPTIONS);
}

export function* readArchivedUsage(): Generator<z.infer<typeof recordSchema> & { id: string }> {
  const directory = getStatePath(DIRECTORY_NAME);
  for (const name of existsSync(directory) ? readdirSync(directory) : []) {
    if (!name.endsWith('.json')) continue;
    const id = basename(name, '.json');
    try {
      yield { id, ...recordSchema.parse(JSON.parse(readFileSync(getStatePath(DIRECTORY_NAME, name), 'utf8'))) };
    } catch {
      yield { id, project: '', ...createEmptyScan(), damaged: true };
    }
  }
}
