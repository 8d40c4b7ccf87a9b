// The file versions that a session's `file_change` events name, stored by content hash in the session's directory.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { PRIVATE_FILE_OPTIONS, PRIVATE_DIRECTORY_OPTIONS } from '../base/directories';
import { UserError } from '../base/errors';
import { hashContent } from '../base/hash';
import { logError } from '../base/logger';
import { REMOVED_KEY } from '../base/redaction';
import type { SessionLog } from '../session/log';
import { SaveError } from '../session/log-file';
import type { ReadonlySessionLog } from '../session/readonly-log';
import { getSessionDirectory } from '../session/store';
import { getBomEncoding } from './encodings';
import { type DecodedSnapshot, decodeSnapshot, encodeSnapshot, maskKeys, unmaskKeys } from './snapshot-encoding';

/** A file without this extension holds the content unencoded, as version 0.1.0 wrote it. */
const ENCODED_EXTENSION = '.snapshot';
const MAX_CONCURRENT_FLUSHES = 8;

/** A session that is not saved leaves nothing on disk. */
const unsavedSnapshots = new WeakMap<ReadonlySessionLog, Map<string, Buffer>>();
/** The next edit usually starts from the last saved snapshot, which then needs no decoding. */
const lastSnapshots = new WeakMap<ReadonlySessionLog, DecodedSnapshot & { id: string }>();
/** The last flush of each of up to `MAX_CONCURRENT_FLUSHES` sequences. */
const pendingFlushes = new WeakMap<ReadonlySessionLog, Promise<void>[]>();

function getSnapshotPath(log: ReadonlySessionLog, hash: string): string {
  return join(getSessionDirectory(log.id), 'snapshots', basename(hash));
}

/** Returns the content with its keys masked, or `undefined` if the file or one of its bases cannot be decoded. */
function readStoredSnapshot(log: ReadonlySessionLog, hash: string): DecodedSnapshot | undefined {
  const decodeFile = (name: string): DecodedSnapshot => {
    const path = getSnapshotPath(log, name);
    if (!existsSync(path + ENCODED_EXTENSION)) return { content: readFileSync(path), depth: 0 };
    return decodeSnapshot(readFileSync(path + ENCODED_EXTENSION), (baseHash) => decodeFile(baseHash).content);
  };
  const path = getSnapshotPath(log, hash);
  try {
    return existsSync(path + ENCODED_EXTENSION) || existsSync(path) ? decodeFile(hash) : undefined;
  } catch (error) {
    logError('Decoding a snapshot failed', error);
    return undefined;
  }
}

async function flushFile(path: string): Promise<void> {
  const handle = await open(path, 'r+');
  await handle.datasync().finally(() => handle.close());
}

/** Resolves once the snapshots saved so far are on the storage device. */
export async function waitForSnapshotFlush(log: ReadonlySessionLog): Promise<void> {
  await Promise.all(pendingFlushes.get(log) ?? []);
}

/**
 * Stores `content` with the session and returns its hash. `null`, for no file, stays `null`. `baseHash` names a
 * similar snapshot, against which only the difference is stored.
 */
export function saveSnapshot(
  log: SessionLog,
  content: Buffer | string | null,
  baseHash?: string | null,
): string | null {
  if (content === null) return null;
  const bytes = typeof content === 'string' ? Buffer.from(content) : content;
  const hash = hashContent(bytes);
  if (!log.file) {
    unsavedSnapshots.set(log, (unsavedSnapshots.get(log) ?? new Map<string, Buffer>()).set(hash, bytes));
    return hash;
  }
  const { keys } = log.redactor;
  const last = lastSnapshots.get(log);
  const readStored = (id: string): DecodedSnapshot | undefined =>
    last?.id === id ? last : readStoredSnapshot(log, id);
  const stored = readStored(hash);
  if (stored && unmaskKeys(stored.content, keys).equals(bytes)) return hash;

  const path = getSnapshotPath(log, hash) + ENCODED_EXTENSION;
  // A damaged snapshot is replaced without a base, since the base may be a delta against it.
  const base = baseHash && !stored && !existsSync(path) ? readStored(baseHash) : undefined;
  const masked = maskKeys(bytes, keys);
  const { encoded, depth } = encodeSnapshot(masked, base && { ...base, id: baseHash as string });
  try {
    mkdirSync(dirname(path), PRIVATE_DIRECTORY_OPTIONS);
    writeFileSync(`${path}.tmp`, encoded, PRIVATE_FILE_OPTIONS);
    renameSync(`${path}.tmp`, path);
  } catch (error) {
    throw new SaveError(dirname(path), error);
  }
  lastSnapshots.set(log, { id: hash, content: masked, depth });
  // Flushed in the background, because a synchronous flush would add the device's latency to every edit.
  const flushes = pendingFlushes.get(log) ?? [];
  const flush = Promise.resolve(flushes.length < MAX_CONCURRENT_FLUSHES ? undefined : flushes.shift())
    .then(() => flushFile(path))
    .catch((error: unknown) => logError('Flushing a snapshot failed', error));
  pendingFlushes.set(log, [...flushes, flush]);
  return hash;
}

/** `isExact` is false if a key that is no longer configured was replaced by a placeholder. */
function readSnapshot(log: ReadonlySessionLog, hash: string): { content: Buffer; isExact: boolean } {
  const stored = unsavedSnapshots.get(log)?.get(hash) ?? readStoredSnapshot(log, hash)?.content;
  if (stored) {
    const content = unmaskKeys(stored, log.redactor.keys);
    if (hashContent(content) === hash) return { content, isExact: true };
    const withPlaceholders = unmaskKeys(content, [], REMOVED_KEY);
    if (!withPlaceholders.equals(content)) return { content: withPlaceholders, isExact: false };
  }
  throw new UserError(
    'snapshot_missing',
    `The saved copy of this file is missing or damaged (${getSnapshotPath(log, hash)}).`,
  );
}

/** Returns a snapshot with a placeholder for each key that cannot be restored. */
export function readDisplayableSnapshot(log: ReadonlySessionLog, hash: string): Buffer {
  return readSnapshot(log, hash).content;
}

/** Decodes `content`, or describes it if it is binary. */
export function toDisplayText(content: Buffer): string {
  const utf16 = getBomEncoding(content);
  if (utf16) return new TextDecoder(utf16.replace('utf', 'utf-')).decode(content);
  if (!content.includes(0)) return content.toString();
  return `[Binary content: ${content.length} bytes, hash ${hashContent(content)}]\n`;
}

export function readSnapshotForDisplay(log: ReadonlySessionLog, hash: string): string {
  return toDisplayText(readDisplayableSnapshot(log, hash));
}

/** Returns the exact bytes of a snapshot. Throws if a key cannot be restored. */
export function readExactSnapshot(log: ReadonlySessionLog, hash: string): Buffer {
  const { content, isExact } = readSnapshot(log, hash);
  if (isExact) return content;
  throw new UserError(
    'snapshot_key_missing',
    'It held a provider key that is no longer set, and the saved copy has no keys.',
  );
}
