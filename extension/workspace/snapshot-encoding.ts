// The stored form of file content: provider keys masked, then compressed, optionally as a delta against a base.
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { hashContent } from '../base/hash';

/** A provider key is stored as its digest between two NULs. */
const KEY_DIGEST_PATTERN = /\0[0-9a-f]{32}\0/g;
const COMPARED_BLOCK_BYTES = 4096;
/** Compressing less than this takes more time than it is worth. */
const MIN_COMPRESSED_BYTES = 512;

const formatKeyDigest = (key: string): string => `\0${hashContent(key)}\0`;
const toLatin1 = (text: string): string => Buffer.from(text).toString('latin1');

export function maskKeys(content: Buffer, keys: readonly string[]): Buffer {
  const foundKeys = keys.filter((key) => content.includes(key));
  if (!foundKeys.length) return content;
  const maskKey = (text: string, key: string): string => text.replaceAll(toLatin1(key), formatKeyDigest(key));
  return Buffer.from(foundKeys.reduce(maskKey, content.toString('latin1')), 'latin1');
}

/** The digest of a key that is not in `keys` becomes `placeholder`, or stays if there is none. */
export function unmaskKeys(content: Buffer, keys: readonly string[], placeholder?: string): Buffer {
  if (!content.includes(0)) return content;
  const keysByDigest = new Map(keys.map((key) => [formatKeyDigest(key), toLatin1(key)]));
  const unmaskKey = (digest: string): string => keysByDigest.get(digest) ?? placeholder ?? digest;
  return Buffer.from(content.toString('latin1').replace(KEY_DIGEST_PATTERN, unmaskKey), 'latin1');
}

/** Bounds the number of deltas that reading one snapshot applies. */
const MAX_DELTA_DEPTH = 32;

export interface DecodedSnapshot {
  content: Buffer;
  /** The length of its delta chain. */
  depth: number;
}

/** The first line of an encoded snapshot, as JSON. */
interface SnapshotHeader {
  compressed?: boolean;
  /** The content starts and ends with that many bytes of the snapshot that its store calls `id`. */
  base?: { id: string; prefixBytes: number; suffixBytes: number; depth: number };
}

/** Returns the largest length up to `limit` for which `isEqual` holds on every range below it. */
function measureEqualRun(limit: number, isEqual: (start: number, end: number) => boolean): number {
  let length = 0;
  for (let step = COMPARED_BLOCK_BYTES; step >= 1; step /= 8)
    while (length + step <= limit && isEqual(length, length + step)) length += step;
  return length;
}

export function encodeSnapshot(
  content: Buffer,
  base?: DecodedSnapshot & { id: string },
): { encoded: Buffer; depth: number } {
  const header: SnapshotHeader = {};
  let body = content;
  if (base && base.depth < MAX_DELTA_DEPTH) {
    const [length, baseLength] = [content.length, base.content.length];
    const limit = Math.min(length, baseLength);
    const prefixBytes = measureEqualRun(limit, (start, end) => !content.compare(base.content, start, end, start, end));
    const suffixBytes = measureEqualRun(
      limit - prefixBytes,
      (start, end) =>
        !content.compare(base.content, baseLength - end, baseLength - start, length - end, length - start),
    );
    if (prefixBytes + suffixBytes >= MIN_COMPRESSED_BYTES) {
      header.base = { id: base.id, prefixBytes, suffixBytes, depth: base.depth + 1 };
      body = content.subarray(prefixBytes, length - suffixBytes);
    }
  }
  if (body.length >= MIN_COMPRESSED_BYTES) {
    header.compressed = true;
    body = deflateRawSync(body, { level: 1 });
  }
  return { encoded: Buffer.concat([Buffer.from(`${JSON.stringify(header)}\n`), body]), depth: header.base?.depth ?? 0 };
}

export function decodeSnapshot(encoded: Buffer, readBase: (id: string) => Buffer): DecodedSnapshot {
  const bodyStart = encoded.indexOf('\n') + 1;
  const { compressed, base } = JSON.parse(encoded.toString('utf8', 0, bodyStart)) as SnapshotHeader;
  const body = compressed ? inflateRawSync(encoded.subarray(bodyStart)) : encoded.subarray(bodyStart);
  if (!base) return { content: body, depth: 0 };
  const source = readBase(base.id);
  const parts = [source.subarray(0, base.prefixBytes), body, source.subarray(source.length - base.suffixBytes)];
  return { content: Buffer.concat(parts), depth: base.depth };
}
