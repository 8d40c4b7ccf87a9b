import { readFileSync } from 'node:fs';
import writeFileAtomic from 'write-file-atomic';
import * as z from 'zod';
import type { SessionUsage } from '../protocol/dashboard';
import { listSessionFiles, readListing } from '../session/store';
import { PRIVATE_FILE_OPTIONS, getStatePath } from '../base/directories';
import { readArchivedUsage } from './deleted-sessions';
import { createEmptyScan, type TranscriptScan, scanSchema, scanTranscript } from './transcript-scan';

/** A cache of figures derived from the transcripts; it can be deleted at any time. */
const INDEX_FILE_NAME = 'usage-index.json';

export type SessionHistory = SessionUsage & Pick<TranscriptScan, 'misses' | 'missCost'>;

function readIndex(): Map<string, TranscriptScan> {
  try {
    return new Map(
      z
        .compile(z.array(z.tuple([z.string(), scanSchema])))
        .parse(JSON.parse(readFileSync(getStatePath(INDEX_FILE_NAME), 'utf8'))),
    );
  } catch {
    return new Map();
  }
}

function writeIndex(index: Map<string, TranscriptScan>): void {
  try {
    writeFileAtomic.sync(getStatePath(INDEX_FILE_NAME), JSON.stringify([...index]), {
      ...PRIVATE_FILE_OPTIONS,
      fsync: false,
    });
  } catch {
    // The index is only a cache: the next reader scans the transcripts again.
  }
}

/** Yields each saved session's usage, newest first, then that of deleted sessions. Transcripts are append-only, so only new bytes are scanned. */
export function* readUsageHistory(files = listSessionFiles()): Generator<SessionHistory> {
  const known = readIndex();
  const index = new Map<string, TranscriptScan>();
  const savedIds = new Set(files.map(({ id }) => id));
  let changed = false;

  for (const { id, bytes: size } of files) {
    const { title, folders, isEmpty } = readListing(id);
    if (isEmpty) continue;
    let scan = known.get(id);
    try {
      if (scan?.bytes !== size) {
        scan = scanTranscript(id, scan && scan.bytes < size ? scan : createEmptyScan());
        changed = true;
      }
      index.set(id, scan);
    } catch {
      scan = { ...createEmptyScan(), damaged: true };
    }
    const { bytes, ...figures } = scan;
    yield { id, title, project: folders[0] ?? '', ...figures };
  }
  if (changed || index.size !== known.size) writeIndex(index);
  for (const { bytes, ...archived } of readArchivedUsage())
    if (!savedIds.has(archived.id)) yield { title: 'Deleted session', ...archived };
}
