// V8's code cache for the bundle's chunks. `module.enableCompileCache` needs Node 22 and saves only top-level code;
// this saves at exit, so it also has every function that ran. A chunk's file name contains its content hash.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import Module, { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';
import { getCachePath, PRIVATE_DIRECTORY_OPTIONS, PRIVATE_FILE_OPTIONS } from '../base/directories';
import { logError } from '../base/logger';

const CHUNK_NAME = /-[\w-]{8}\.cjs$/;
const CHECKSUM_BYTES = 8;
/** Serialising takes tens of milliseconds, so only a run at least this long extends an existing cache. */
const MIN_UPDATE_UPTIME_SECONDS = 3;

const { extensions } = createRequire(import.meta.url);
const loadedChunks: { script: Script; cachePath: string; cachedByteCount: number }[] = [];

/** V8 does not verify cached code and crashes on damaged code, so a file starts with a checksum of the rest. */
const formatChecksum = (data: Buffer): Buffer => Buffer.from(crc32(data).toString(16).padStart(CHECKSUM_BYTES));

function readCachedData(cachePath: string): Buffer | undefined {
  try {
    const bytes = readFileSync(cachePath);
    const data = bytes.subarray(CHECKSUM_BYTES);
    return formatChecksum(data).equals(bytes.subarray(0, CHECKSUM_BYTES)) ? data : undefined;
  } catch {
    return undefined;
  }
}

function loadChunk(module: NodeJS.Module, filename: string): void {
  if (!CHUNK_NAME.test(filename)) return extensions['.js']?.(module, filename);
  const cachePath = join(getCachePath('compiled'), `${basename(filename)}-${process.versions.v8}-${process.arch}`);
  const cachedData = readCachedData(cachePath);
  const script = new Script(Module.wrap(`${readFileSync(filename, 'utf8')}\n`), { filename, cachedData });
  loadedChunks.push({ script, cachePath, cachedByteCount: script.cachedDataRejected ? 0 : (cachedData?.length ?? 0) });
  script.runInThisContext()(module.exports, createRequire(filename), module, filename, dirname(filename));
}

export function enableCodeCache(): void {
  extensions['.cjs'] = loadChunk;
  process.once('exit', closeCodeCache);
}

/** Saves the cache and stops using it. Call before changing a V8 flag, since cached code is bound to the flags. */
export function closeCodeCache(): void {
  delete extensions['.cjs'];
  try {
    for (const { script, cachePath, cachedByteCount } of loadedChunks.splice(0)) {
      if (cachedByteCount && process.uptime() < MIN_UPDATE_UPTIME_SECONDS) continue;
      const data = script.createCachedData();
      if (data.length <= cachedByteCount) continue;
      mkdirSync(dirname(cachePath), PRIVATE_DIRECTORY_OPTIONS);
      writeFileSync(cachePath, Buffer.concat([formatChecksum(data), data]), PRIVATE_FILE_OPTIONS);
    }
  } catch (error) {
    logError('Saving the code cache failed', error);
  }
}
