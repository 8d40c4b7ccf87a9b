// The prompts and the last turn's state of each saved session. A transcript is append-only, so only its new bytes are read.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import * as z from 'zod';
import { PRIVATE_FILE_OPTIONS } from '../base/directories';
import { readByteRange } from '../base/file-system';
import { logError } from '../base/logger';
import { parseEvent } from './event-schema';
import { TRANSCRIPT_FILE } from './log-file';
import { getSessionDirectory, readListing, type SessionFile, type SessionListing } from './store';

/** Stored in the session's directory, so that deleting the session deletes its prompts. */
const INDEX_FILE = 'search-index.json';
/** Scanning fewer bytes than this costs about as much as reading `INDEX_FILE`. */
const MIN_PERSISTED_BYTES = 65_536;
/** Quotes inside JSON strings are escaped, so message text cannot contain these markers. */
const EVENT_MARKERS = ['"type":"user"', '"type":"turn_end"'];
const NEWLINE = 10;
/** Indexing yields to the event loop at this interval, so that running turns keep streaming. */
const YIELD_INTERVAL_MS = 20;
/** Lets the list reach the panel first. */
const PREFETCH_DELAY_MS = 100;

const indexSchema = z.object({
  /** The byte offset after the last indexed line. */
  offset: z.int().nonnegative(),
  prompts: z.array(z.string()),
  /** The last turn's `TurnStopReason`, or `open` if it has no `turn_end` event. */
  ending: z.string().optional(),
});
type TranscriptIndex = z.infer<typeof indexSchema>;

export interface IndexedSession extends SessionListing, TranscriptIndex {
  /** The title and the prompts, normalised by `normalizeSearchText`. */
  searchText: string;
}

/** By session directory. */
const cache = new Map<string, { bytes: number; session: IndexedSession }>();
/** Set until the current prefetch ends. */
let prefetchTimer: NodeJS.Timeout | undefined;

export const normalizeSearchText = (text: string): string => text.normalize('NFC').toLowerCase();

function readStoredIndex(directory: string): TranscriptIndex | undefined {
  try {
    return indexSchema.parse(JSON.parse(readFileSync(join(directory, INDEX_FILE), 'utf8')));
  } catch {
    return undefined;
  }
}

/** Extends `previous` with the complete lines in `buffer`. Only lines that contain one of `EVENT_MARKERS` are parsed. */
function extendIndex(previous: TranscriptIndex, buffer: Buffer): TranscriptIndex {
  const lines = buffer.subarray(0, buffer.lastIndexOf(NEWLINE) + 1);
  const lineStarts = new Set<number>();
  for (const marker of EVENT_MARKERS)
    for (let match = lines.indexOf(marker); match >= 0; match = lines.indexOf(marker, match + 1))
      lineStarts.add(lines.lastIndexOf(NEWLINE, match) + 1);

  const index = { offset: previous.offset + lines.length, prompts: [...previous.prompts], ending: previous.ending };
  for (const start of [...lineStarts].sort((a, b) => a - b)) {
    const event = parseEvent(lines.toString('utf8', start, lines.indexOf(NEWLINE, start)));
    if (event?.type === 'turn_end') index.ending = event.ending;
    if (event?.type !== 'user') continue;
    index.prompts.push(event.typed ?? event.text);
    index.ending = 'open';
  }
  return index;
}

function updateIndex(directory: string, bytes: number, persist: boolean): TranscriptIndex {
  const known = cache.get(directory)?.session ?? (bytes < MIN_PERSISTED_BYTES ? undefined : readStoredIndex(directory));
  let index: TranscriptIndex = known && known.offset <= bytes ? known : { offset: 0, prompts: [] };
  const { offset } = index;
  if (offset === bytes) return index;
  try {
    index = extendIndex(index, readByteRange(join(directory, TRANSCRIPT_FILE), offset, bytes - offset));
    if (persist && bytes - offset >= MIN_PERSISTED_BYTES)
      writeFileSync(join(directory, INDEX_FILE), JSON.stringify(index), PRIVATE_FILE_OPTIONS);
  } catch (error) {
    // An unreadable or read-only session must not hide the others.
    logError('Indexing a session failed', error, { directory });
  }
  return index;
}

/** Indexes an entry of `listSessionFiles`. With `persist` false, nothing is written to disk. */
export function indexSession({ id, updatedAt, bytes }: SessionFile, persist: boolean): IndexedSession {
  const directory = getSessionDirectory(id);
  const cached = cache.get(directory);
  // An empty session can gain a draft without a change to its transcript.
  if (cached?.bytes === bytes && !cached.session.isEmpty) return { ...cached.session, updatedAt };
  const { offset, prompts, ending } = updateIndex(directory, bytes, persist);
  const listing = readListing(id);
  const searchText = normalizeSearchText([listing.title, ...prompts].join('\n'));
  const session = { id, updatedAt, ...listing, offset, prompts, ending, searchText };
  cache.set(directory, { bytes, session });
  return session;
}

/** Passes the index of each of `files` to `visit`, until that returns false. */
export async function indexSessions(
  files: SessionFile[],
  persist: boolean,
  visit: (session: IndexedSession) => boolean = () => true,
): Promise<void> {
  let yieldedAt = performance.now();
  for (const file of files) {
    if (!visit(indexSession(file, persist))) return;
    if (performance.now() - yieldedAt < YIELD_INTERVAL_MS) continue;
    await setImmediate();
    yieldedAt = performance.now();
  }
}

/** Indexes `files` in the background, so that a later search finds them in the cache. */
export function prefetchIndexes(files: SessionFile[], persist: boolean): void {
  prefetchTimer ??= setTimeout(() => {
    indexSessions(files, persist)
      .catch((error: unknown) => logError('Indexing sessions failed', error))
      .finally(() => (prefetchTimer = undefined));
  }, PREFETCH_DELAY_MS).unref();
}
